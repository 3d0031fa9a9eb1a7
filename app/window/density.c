#include "window/density.h"

#include <SDL_syswm.h>
#include <libavutil/common.h>

static const float usual_dots = 96;

float density_of_desktop(SDL_Window *shown)
{
    float dots = 0;
#ifdef SDL_VIDEO_DRIVER_X11
    SDL_SysWMinfo info = {0};
    SDL_VERSION(&info.version)
    if (!SDL_GetWindowWMInfo(shown, &info) || info.subsystem != SDL_SYSWM_X11)
        return 0;
    // SDL has loaded it already, and only on X is it needed.
    void *library = SDL_LoadObject("libX11.so.6");
    const union {
        void *address;
        char *(*call)(Display *, const char *, const char *);
    } get_default = {library ? SDL_LoadFunction(library, "XGetDefault") : NULL};
    const char *text =
        get_default.call ? get_default.call(info.info.x11.display, "Xft", "dpi") : NULL;
    dots = text ? strtof(text, NULL) : 0;
    SDL_UnloadObject(library);
#else
    (void)shown;
#endif
    return dots > 0 ? dots / usual_dots : 0;
}

float density_unscaled(SDL_Window *shown, float of_desktop)
{
    float dots = usual_dots * of_desktop;
    if (dots == 0 && (strcmp(SDL_GetCurrentVideoDriver(), "wayland") == 0 ||
                      SDL_GetDisplayDPI(SDL_GetWindowDisplayIndex(shown), NULL, &dots, NULL) != 0))
        return 1;
    return av_clipf(roundf(4 * dots / usual_dots) / 4, 1, 4);
}
