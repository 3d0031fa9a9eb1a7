#include "window/draw/display.h"

#include <SDL_syswm.h>
#include <epoxy/egl.h>
#include <epoxy/glx.h>
#include <libavutil/avstring.h>

static const float standard_dpi = 96;

// On a screen of standard density, a window opens no smaller than this.
static const double min_width = 480, min_height = 360;

// The density in the X resource Xft.dpi, where desktops store the user's choice. Zero if unset.
static float read_desktop_density(SDL_Window *shown)
{
    float dpi = 0;
#ifdef SDL_VIDEO_DRIVER_X11
    SDL_SysWMinfo info = {0};
    SDL_VERSION(&info.version)
    if (!SDL_GetWindowWMInfo(shown, &info) || info.subsystem != SDL_SYSWM_X11)
        return 0;
    // Xlib is not linked, because only X needs it, and there SDL has already loaded it.
    void *library = SDL_LoadObject("libX11.so.6");
    const union {
        void *address;
        char *(*call)(Display *, const char *, const char *);
    } get_default = {library ? SDL_LoadFunction(library, "XGetDefault") : NULL};
    const char *text =
        get_default.call ? get_default.call(info.info.x11.display, "Xft", "dpi") : NULL;
    dpi = text ? strtof(text, NULL) : 0;
    SDL_UnloadObject(library);
#else
    (void)shown;
#endif
    return dpi > 0 ? dpi / standard_dpi : 0;
}

// The density for which the program itself has to scale. It is 1 on Wayland, where the compositor
// scales the window.
static float uncompensated_density(SDL_Window *shown, float desktop_density)
{
    float dpi = standard_dpi * desktop_density;
    if (dpi == 0 && (strcmp(SDL_GetCurrentVideoDriver(), "wayland") == 0 ||
                     SDL_GetDisplayDPI(SDL_GetWindowDisplayIndex(shown), NULL, &dpi, NULL) != 0))
        return 1;
    return av_clipf(roundf(4 * dpi / standard_dpi) / 4, 1, 4);
}

static bool create_window(display *self, bool gles)
{
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_PROFILE_MASK,
                        gles ? SDL_GL_CONTEXT_PROFILE_ES : SDL_GL_CONTEXT_PROFILE_CORE);
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_MAJOR_VERSION, 3);
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_MINOR_VERSION, gles ? 0 : 3);
    SDL_GL_SetAttribute(SDL_GL_RED_SIZE, 8);
    SDL_GL_SetAttribute(SDL_GL_GREEN_SIZE, 8);
    SDL_GL_SetAttribute(SDL_GL_BLUE_SIZE, 8);
    SDL_GL_SetAttribute(SDL_GL_DEPTH_SIZE, 0);
    self->window = SDL_CreateWindow(
        "lumafuse", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, 960, 540,
        SDL_WINDOW_OPENGL | SDL_WINDOW_RESIZABLE | SDL_WINDOW_ALLOW_HIGHDPI | SDL_WINDOW_HIDDEN);
    self->context = self->window ? SDL_GL_CreateContext(self->window) : NULL;
    if (!self->context && self->window) {
        SDL_DestroyWindow(self->window);
        self->window = NULL;
    }
    return self->context != NULL;
}

static bool open_on(display *self, const char *drivers, bool gles, lf_error *error)
{
    SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
    SDL_SetHint(SDL_HINT_VIDEO_X11_NET_WM_BYPASS_COMPOSITOR, "0");
    SDL_SetHint(SDL_HINT_MOUSE_FOCUS_CLICKTHROUGH, "1");
    // With SDL's default radius, clicks on two neighbouring rows would count as a double click.
    SDL_SetHint(SDL_HINT_MOUSE_DOUBLE_CLICK_RADIUS, "4");
    // Without this list SDL falls back to its offscreen driver, whose window nobody can close.
    SDL_SetHint(SDL_HINT_VIDEODRIVER, drivers);
    if (SDL_Init(SDL_INIT_VIDEO) != 0)
        return lf_fail(error, "there is no display for a window; use -o FILE or --headless");
    return (!gles && create_window(self, false)) || create_window(self, true) ||
           lf_fail(error, "the window needs OpenGL 3.3 or OpenGL ES 3.0: %s", SDL_GetError());
}

bool display_open(display *self, bool gles, lf_error *error)
{
    *self = (display){0};
    const bool wayland = getenv("WAYLAND_DISPLAY") != NULL;
    bool ok = open_on(self, wayland ? "wayland" : "x11,kmsdrm", gles, error);
    // Some drivers have GL only for X programs.
    if (!ok && wayland && getenv("DISPLAY")) {
        display_close(self);
        ok = open_on(self, "x11", gles, error);
    }
    if (!ok)
        return false;
    self->desktop_density = read_desktop_density(self->window);
    SDL_GL_SetSwapInterval(1);
    SDL_SetWindowMinimumSize(self->window, 160, 90);
    return true;
}

void display_close(display *self)
{
    for (int i = 0; i < LF_COUNT(self->cursors); i++)
        if (self->cursors[i])
            SDL_FreeCursor(self->cursors[i]);
    if (self->context)
        SDL_GL_DeleteContext(self->context);
    if (self->window)
        SDL_DestroyWindow(self->window);
    SDL_Quit();
    *self = (display){0};
}

lf_gl_handles display_gl_handles(void)
{
    if (strcmp(SDL_GetCurrentVideoDriver(), "x11") == 0 && glXGetCurrentContext())
        return (lf_gl_handles){.context = glXGetCurrentContext(),
                               .glx_display = glXGetCurrentDisplay()};
    return (lf_gl_handles){.context = eglGetCurrentContext(),
                           .egl_display = eglGetCurrentDisplay()};
}

double display_aspect_ratio(const AVFrame *picture)
{
    return picture->width * lf_pixel_aspect(picture) / picture->height;
}

void display_fit(display *self, const AVFrame *picture)
{
    SDL_Rect screen = {0, 0, 1920, 1080};
    SDL_GetDisplayUsableBounds(SDL_GetWindowDisplayIndex(self->window), &screen);
    const double aspect = display_aspect_ratio(picture);
    const double density = uncompensated_density(self->window, self->desktop_density);
    // Small pictures grow by a whole factor, and narrow or flat ones get a border.
    double height = picture->height *
                    ceil(density * fmin(480.0 / picture->height, 854 / (picture->height * aspect)));
    height = fmin(height, fmin(0.9 * screen.h, 0.9 * screen.w / aspect));
    const double width = fmax(height * aspect, fmin(density * min_width, screen.w));
    height = fmax(height, fmin(density * min_height, screen.h));
    if (!(SDL_GetWindowFlags(self->window) & (SDL_WINDOW_FULLSCREEN | SDL_WINDOW_MAXIMIZED))) {
        SDL_SetWindowSize(self->window, (int)lround(width), (int)lround(height));
        SDL_SetWindowPosition(self->window, SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED);
    }
    SDL_ShowWindow(self->window);
}

void display_set_cursor(display *self, SDL_SystemCursor shape)
{
    if (!self->cursors[shape])
        self->cursors[shape] = SDL_CreateSystemCursor(shape);
    if (self->cursors[shape] && self->cursors[shape] != SDL_GetCursor())
        SDL_SetCursor(self->cursors[shape]);
}

void display_set_title(display *self, const char *prefix, const char *input, const char *backend)
{
    char title[512];
    snprintf(title, sizeof title, "%s%s - %s - lumafuse", prefix, av_basename(input), backend);
    if (strcmp(title, SDL_GetWindowTitle(self->window)) != 0)
        SDL_SetWindowTitle(self->window, title);
}

void display_set_full_screen(display *self, bool full)
{
    if (full != self->is_full)
        SDL_SetWindowFullscreen(self->window, full ? SDL_WINDOW_FULLSCREEN_DESKTOP : 0);
    self->is_full = full;
}

void display_begin(display *self)
{
    SDL_GL_GetDrawableSize(self->window, &self->width, &self->height);
    // Where the compositor scales the window, one unit of mouse coordinates is several pixels.
    self->density =
        uncompensated_density(self->window, self->desktop_density) * display_pixel_at(self, 1, 1).x;
    glViewport(0, 0, self->width, self->height);
    glClearColor(0, 0, 0, 1);
    glClear(GL_COLOR_BUFFER_BIT);
}

SDL_FPoint display_pixel_at(const display *self, int x, int y)
{
    int width = 1, height = 1;
    SDL_GetWindowSize(self->window, &width, &height);
    return (SDL_FPoint){(float)(x * self->width) / (float)width,
                        (float)(y * self->height) / (float)height};
}

static bool attach_shader(GLuint program, GLenum type, const char *definitions, const char *source,
                          lf_error *error)
{
    const char *parts[] = {epoxy_is_desktop_gl()
                               ? "#version 330 core\n"
                               : "#version 300 es\nprecision highp float;\nprecision highp int;\n",
                           definitions, source};
    const GLuint shader = glCreateShader(type);
    glShaderSource(shader, LF_COUNT(parts), parts, NULL);
    glCompileShader(shader);
    GLint compiled = 0;
    char log[2048] = "";
    glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    glGetShaderInfoLog(shader, sizeof log, NULL, log);
    glAttachShader(program, shader);
    glDeleteShader(shader);
    if (!compiled)
        lf_set_error(error, LF_ERROR_DEVICE, "a shader does not compile:\n%s", log);
    return compiled;
}

GLuint display_program(const char *definitions, const char *vertex, const char *fragment,
                       lf_error *error)
{
    const GLuint program = glCreateProgram();
    GLint linked = 0;
    if (attach_shader(program, GL_VERTEX_SHADER, definitions, vertex, error) &&
        attach_shader(program, GL_FRAGMENT_SHADER, definitions, fragment, error)) {
        char log[2048] = "";
        glLinkProgram(program);
        glGetProgramiv(program, GL_LINK_STATUS, &linked);
        glGetProgramInfoLog(program, sizeof log, NULL, log);
        if (!linked)
            lf_set_error(error, LF_ERROR_DEVICE, "the shaders do not link:\n%s", log);
    }
    if (!linked)
        glDeleteProgram(program);
    return linked ? program : 0;
}
