// drop_file WINDOW PATH: drops a file on an X window, as a file manager does (the XDND protocol).
#include <X11/Xlib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void send(Display *display, Window target, const char *type, const long data[5])
{
    XEvent event = {.xclient = {.type = ClientMessage,
                                .window = target,
                                .message_type = XInternAtom(display, type, False),
                                .format = 32}};
    memcpy(event.xclient.data.l, data, sizeof event.xclient.data.l);
    XSendEvent(display, target, False, NoEventMask, &event);
}

int main(int argc, char **argv)
{
    Display *display = argc == 3 ? XOpenDisplay(NULL) : NULL;
    if (!display)
        return 2;
    const Window target = strtoul(argv[1], NULL, 10);
    const Window own =
        XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, 1, 1, 0, 0, 0);
    XSetSelectionOwner(display, XInternAtom(display, "XdndSelection", False), own, CurrentTime);
    const long list_type = (long)XInternAtom(display, "text/uri-list", False);
    const long copy = (long)XInternAtom(display, "XdndActionCopy", False);
    send(display, target, "XdndEnter", (long[5]){(long)own, 5 << 24, list_type});
    send(display, target, "XdndPosition", (long[5]){(long)own, 0, 0, CurrentTime, copy});
    send(display, target, "XdndDrop", (long[5]){(long)own, 0, CurrentTime});
    XEvent event;
    do
        XNextEvent(display, &event);
    while (event.type != SelectionRequest);
    const XSelectionRequestEvent asked = event.xselectionrequest;
    char list[4200];
    const int length = snprintf(list, sizeof list, "file://%s\r\n", argv[2]);
    XChangeProperty(display, asked.requestor, asked.property, asked.target, 8, PropModeReplace,
                    (unsigned char *)list, length);
    event.xselection = (XSelectionEvent){.type = SelectionNotify,
                                         .requestor = asked.requestor,
                                         .selection = asked.selection,
                                         .target = asked.target,
                                         .property = asked.property,
                                         .time = asked.time};
    XSendEvent(display, asked.requestor, False, NoEventMask, &event);
    do
        XNextEvent(display, &event);
    while (event.type != ClientMessage ||
           event.xclient.message_type != XInternAtom(display, "XdndFinished", False));
    XCloseDisplay(display);
    return 0;
}
