// How dense the screen is, where 1 is 96 dots to the inch.
#pragma once

#include <SDL.h>

// What X's resource Xft.dpi says, by which desktops pass on the user's choice; or else 0.
float density_of_desktop(SDL_Window *shown);

// What the program has to make up for. That is 1 on Wayland, which scales a window by itself.
float density_unscaled(SDL_Window *shown, float of_desktop);
