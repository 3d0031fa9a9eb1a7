#include "render/opencl/hints.h"

#include "core/memory.h"
#include "filter/tokens.h"

#include <libavutil/avstring.h>

// A word, with the tokens before and after it.
typedef struct {
    lf_token before, word, after;
    bool begins_line;
    const char *complaint;
} site;

typedef bool condition(const site *place);

static bool is_called(const site *place)
{
    return lf_token_is_sign(place->after, "(");
}

static int argument_count(const site *place)
{
    int count = 1, depth = 0;
    for (lf_token token = place->after; token.kind; token = lf_token_at(token.end)) {
        depth += lf_token_is_sign(token, "([") - lf_token_is_sign(token, ")]");
        count += depth == 1 && lf_token_is_sign(token, ",");
        if (depth == 0)
            break;
    }
    return is_called(place) ? count : 0;
}

static bool has_one_argument(const site *place)
{
    return argument_count(place) == 1;
}

static bool has_two_arguments(const site *place)
{
    return argument_count(place) == 2;
}

static bool is_member(const site *place)
{
    return lf_token_is_sign(place->before, ".");
}

static bool qualifies_parameter(const site *place)
{
    return lf_token_is_sign(place->before, "(,") && place->after.kind == LF_TOKEN_WORD;
}

// Without indentation, it is most likely outside the functions.
static bool declares_global(const site *place)
{
    const lf_token name = lf_token_at(place->after.end);
    return place->begins_line && lf_token_is_sign(lf_token_at(name.end), "=[");
}

static bool returns_no_pixel(const site *place)
{
    return strstr(place->complaint, "result type 'pixel'") != NULL;
}

static const struct {
    const char *words;
    condition *applies; // null for always
    const char *hint;
} hints[] = {
    {"vec2 vec3 vec4", NULL, "GLSL's vec3 is float3 here, and vec3(a, b, c) is (float3)(a, b, c)"},
    {"ivec2 ivec3 ivec4 uvec2 uvec3 uvec4 bvec2 bvec3 bvec4", NULL,
     "GLSL's ivec2 and bvec2 are int2 here, and uvec2 is uint2"},
    {"mat2 mat3 mat4", NULL, "there are no matrices; keep the rows as vectors, and use dot()"},
    {"float2 float3 float4 int2 int3 int4", is_called,
     "a vector's type goes in parentheses too: (float3)(a, b, c)"},
    {"float int uint", is_called,
     "float(x) is written (float)x, and convert_float2(v) for a vector"},
    {"texture texture2D textureLod texelFetch iChannel0 sampler2D", NULL,
     "read the video with to_rgb(pixel_at(at, x, y), at), where x and y count pixels"},
    {"fragCoord gl_FragCoord", NULL, "fragCoord is (float2)(at.x + 0.5f, at.height - at.y - 0.5f)"},
    {"fragColor gl_FragColor mainImage", NULL,
     "the body of FILTER(...) stands for mainImage, and ends with return from_rgb(rgb, at)"},
    {"iResolution", NULL, "iResolution.xy is (float2)(at.width, at.height)"},
    {"iTime iFrame", NULL, "iTime is at.time, and iFrame is at.frame"},
    {"iMouse uniform", NULL, "declare a REAL(...) in FILTER(...), and read it as arg.NAME"},
    {"mod", is_called, "GLSL's mod(x, y) is x - y * floor(x / y); fmod differs below zero"},
    {"fract", has_one_argument, "GLSL's fract(x) is x - floor(x)"},
    {"atan", has_two_arguments, "GLSL's atan(y, x) is atan2(y, x)"},
    {"inversesqrt", is_called, "GLSL's inversesqrt is rsqrt"},
    {"abs", is_called, "abs is for integers; floats take fabs"},
    {"r g b rg rgb rgba bgr st", is_member,
     "a vector has .x, .y, .z and .w, and a pixel has .y, .u and .v; to_rgb(p, at) gives a float3"},
    {"in out inout", qualifies_parameter,
     "parameters have no in, out or inout; return the result, or take a pointer"},
    {"const", declares_global, "outside a function, write constant in place of const"},
    {"precision highp mediump lowp", NULL, "leave out GLSL's precision qualifiers"},
    {"return", returns_no_pixel,
     "a filter returns a pixel, which from_rgb(rgb, at) makes of a float3"},
};

enum { DOUBLE_HINT = LF_COUNT(hints) };
_Static_assert(DOUBLE_HINT < 64, "a bit for each hint");

static bool is_among(lf_token word, const char *words)
{
    const size_t length = (size_t)lf_token_length(word);
    for (; *words; words += strcspn(words, " "), words += *words == ' ')
        if (strcspn(words, " ") == length && memcmp(words, word.begin, length) == 0)
            return true;
    return false;
}

static bool is_double(lf_token token)
{
    return token.kind == LF_TOKEN_NUMBER && av_tolower(token.end[-1]) != 'f' &&
           memchr(token.begin, '.', (size_t)lf_token_length(token));
}

static bool is_new(uint64_t *given, int index)
{
    const bool was_given = *given >> index & 1;
    *given |= UINT64_C(1) << index;
    return !was_given;
}

const char *lf_hint_for(const char *line, const char *complaint, uint64_t *given)
{
    const char *end = line + strcspn(line, "\n");
    bool has_double = false;
    for (site place = {.word = lf_token_at(line), .complaint = complaint};
         place.word.kind && place.word.begin < end;
         place.before = place.word, place.word = place.after) {
        place.after = lf_token_at(place.word.end);
        place.begins_line = place.word.begin == line;
        has_double |= is_double(place.word);
        for (int i = 0; i < LF_COUNT(hints); i++)
            if (is_among(place.word, hints[i].words) &&
                (!hints[i].applies || hints[i].applies(&place)) && is_new(given, i))
                return hints[i].hint;
    }
    return has_double && is_new(given, DOUBLE_HINT)
               ? "0.5 is a double, which does not mix with floats in vectors and calls; write 0.5f"
               : NULL;
}
