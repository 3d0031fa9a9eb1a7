// Sets a user's filter file into the generated program, and puts the compiler's complaints back in
// terms of that file.
#include "render/opencl/chain_source.h"

#include "core/text.h"
#include "device/cache.h"
#include "filter/user_filter.h"

#include <libavutil/avstring.h>
#include <regex.h>

enum { MOST_REJECTED_LINES = 8 };

const char lf_user_diagnostics[] =
    "#pragma clang diagnostic ignored \"-Weverything\"\n"
    "#pragma clang diagnostic error \"-Wreturn-type\"\n"
    "#pragma clang diagnostic error \"-Wimplicit-function-declaration\"\n";

typedef void name_handler(AVBPrint *text, lf_token name, const char *symbol);

// A macro would rename a member of the same name too.
static bool is_also_member(const char *source, lf_token name)
{
    const size_t length = (size_t)lf_token_length(name);
    for (const char *dot = source; (dot = strpbrk(dot, ".>")); dot++) {
        const lf_token next = lf_token_at(dot + 1);
        if ((*dot == '.' || (dot > source && dot[-1] == '-')) &&
            (size_t)lf_token_length(next) == length && memcmp(next.begin, name.begin, length) == 0)
            return true;
    }
    return false;
}

static bool is_reserved(lf_token word)
{
    return lf_token_is(word, LF_HEAD_MARK) || lf_token_is(word, "struct") ||
           lf_token_is(word, "union") || lf_token_is(word, "enum") ||
           av_strstart(word.begin, "__", NULL) || lf_token_is(word, "_Pragma");
}

// Calls `handle` for what the file defines outside its functions; for a macro, without a symbol.
static void for_each_name(AVBPrint *text, const char *source, const char *symbol,
                          name_handler *handle)
{
    int depth = 0;
    bool in_value = false, in_enum = false;
    for (lf_token token = lf_token_at(source), next; token.kind; token = next) {
        next = lf_token_at(token.end);
        const lf_token command =
            token.kind == LF_TOKEN_DIRECTIVE ? lf_token_at(token.begin + 1) : token;
        if (token.kind == LF_TOKEN_DIRECTIVE && lf_token_is(command, "define") &&
            lf_token_at(command.end).kind == LF_TOKEN_WORD)
            handle(text, lf_token_at(command.end), NULL);
        const bool on_top = depth == 0 || (depth == 1 && in_enum);
        if (on_top && !in_value && token.kind == LF_TOKEN_WORD && !is_reserved(token) &&
            lf_token_is_sign(next, "([{}=,;") && !is_also_member(source, token))
            handle(text, token, symbol);
        if (on_top && lf_token_is_sign(token, "=,;"))
            in_value = *token.begin == '=';
        if (depth == 1 && in_enum && lf_token_is_sign(token, "}"))
            in_enum = in_value = false;
        if (depth == 0)
            in_enum = lf_token_is(token, "enum") || (in_enum && !lf_token_is_sign(token, ";(="));
        depth += lf_token_is_sign(token, "([{") - lf_token_is_sign(token, ")]}");
    }
}

static void claim_name(AVBPrint *text, lf_token name, const char *symbol)
{
    const int length = lf_token_length(name);
    av_bprintf(text, "#pragma push_macro(\"%.*s\")\n#undef %.*s\n", length, name.begin, length,
               name.begin);
    if (symbol)
        av_bprintf(text, "#define %.*s %s__%.*s\n", length, name.begin, symbol, length, name.begin);
}

static void release_name(AVBPrint *text, lf_token name, const char *symbol)
{
    (void)symbol;
    av_bprintf(text, "#pragma pop_macro(\"%.*s\")\n", lf_token_length(name), name.begin);
}

int lf_user_source_write(AVBPrint *text, const lf_filter *filter, const char *symbol)
{
    static const char *const types[] = {[LF_PARAMETER_NUMBER] = "int",
                                        [LF_PARAMETER_REAL] = "float",
                                        [LF_PARAMETER_COLOR] = "color",
                                        [LF_PARAMETER_CHOICE] = "int",
                                        [LF_PARAMETER_PICTURE] = "picture_parameter",
                                        [LF_PARAMETER_CUBE] = "cube_parameter"};
    av_bprintf(text, "FILTER_ARGUMENTS(%s,", symbol);
    for (const lf_parameter *parameter = filter->parameters; parameter->name; parameter++)
        av_bprintf(text, " %s %s;", types[parameter->type], parameter->name);
    const bool is_kernel = filter->traits & LF_WHOLE_KERNEL;
    av_bprintf(text, ")\n#define " LF_HEAD_MARK " ");
    if (is_kernel)
        av_bprintf(text, "WHOLE_KERNEL_HEAD(%s, %d, %d)\n", symbol, filter->group.width,
                   filter->group.height);
    else
        av_bprintf(text, "FILTER_FUNCTION(%s)\n", symbol);
    for_each_name(text, filter->source, symbol, claim_name);
    const int line = av_bprint_is_complete(text) ? lf_line_at(text->str, text->str + text->len) : 0;
    const char *brace = is_kernel ? lf_token_at(lf_filter_head(filter).end).begin : filter->source;
    // The empty line is there in case the file ends with a backslash.
    av_bprintf(text, "%.*s%s%s\n\n#undef " LF_HEAD_MARK "\n", (int)(brace - filter->source),
               filter->source, is_kernel ? " " : "", brace + is_kernel);
    for_each_name(text, filter->source, symbol, release_name);
    return line;
}

// Without the prefixes that kept the file's names apart.
static void append_message(char *message, size_t size, const char *text)
{
    for (const char *found = NULL; (found = strstr(text, LF_USER_PREFIX));) {
        const char *after = found + strlen(LF_USER_PREFIX);
        after += strspn(after, "0123456789");
        av_strlcatf(message, size, "%.*s", (int)(found - text), text);
        av_strlcat(message, after[0] == '_' && after[1] == '_' ? "" : "FILTER", size);
        text = after + (after[0] == '_' && after[1] == '_' ? 2 : 0);
    }
    av_strlcatf(message, size, "%s\n", text);
}

static const char *line_of(const char *text, int number)
{
    while (--number > 0)
        text = strchr(text, '\n') + 1;
    return text;
}

// Returns the line as the user wrote it, or null if it is in nobody's file.
static const char *append_place(lf_error *result, const lf_chain_source *source,
                                const lf_chain *chain, int line, int column)
{
    for (int i = 0; i < chain->count; i++) {
        const lf_filter *filter = chain->steps[i].filter;
        const int own = line - source->lines[i].file + 1;
        if (!source->lines[i].part || line < source->lines[i].part ||
            own > lf_line_at(filter->source, filter->source + strlen(filter->source)))
            continue;
        // What was made from FILTER(...) lies before the file.
        const int head = lf_line_at(filter->source, lf_filter_head(filter).begin);
        av_strlcatf(result->message, sizeof result->message, "%s:%d:%d: ", filter->name,
                    own > 0 ? own : head, own > 0 ? column : 1);
        return own > 0 ? line_of(filter->source, own) : "";
    }
    return NULL;
}

// Hints are for a rejected line that looks like GLSL. They go mostly by the line's own words, since
// no two compilers complain alike.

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

// A hint that is not in the set `given` yet, to which it is added; or null. `line` points into the
// source, which is read up to the next line.
static const char *next_hint(const char *line, const char *complaint, uint64_t *given)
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

// The compiler may report only the first of a line's mistakes, so all of them get their hint.
static void append_hints(lf_error *result, const char *line, const char *complaint, uint64_t *given)
{
    for (const char *hint = NULL; (hint = next_hint(line, complaint, given));)
        av_strlcatf(result->message, sizeof result->message, "  hint: %s\n", hint);
}

void lf_user_source_explain(const lf_chain_source *source, const lf_chain *chain, lf_error *error)
{
    // Drivers agree on little more than this: "FILE:LINE:COLUMN", and "error" before or after it.
    regex_t form;
    if (regcomp(&form, ":([0-9]+):([0-9]+)( <[^>]*>)?: (fatal )?(error: |warning: )?(.*)",
                REG_EXTENDED) != 0)
        return;
    lf_error result = {.kind = LF_ERROR_USER_FILTER}, log = *error;
    int count = 0;
    uint64_t given = 0;
    const char *previous = NULL;
    for (char *rest = log.message; rest && count < MOST_REJECTED_LINES;) {
        const char *line = strsep(&rest, "\n");
        regmatch_t parts[7];
        const bool complains = strstr(line, "error: ") || strstr(line, LF_UNDECLARED_CALL);
        if (!complains || regexec(&form, line, LF_COUNT(parts), parts, 0) != 0)
            continue;
        const char *written =
            append_place(&result, source, chain, (int)strtol(line + parts[1].rm_so, NULL, 10),
                         (int)strtol(line + parts[2].rm_so, NULL, 10));
        if (!written)
            continue;
        append_message(result.message, sizeof result.message, line + parts[6].rm_so);
        append_hints(&result, written, line, &given);
        count += written != previous;
        previous = written;
    }
    regfree(&form);
    if (count == 0) {
        av_strlcatf(result.message, sizeof result.message,
                    "%s: ", lf_chain_find_trait(chain, LF_FROM_USER)->name);
        append_message(result.message, sizeof result.message, error->message);
    }
    for (size_t end = strlen(result.message); end > 0 && result.message[end - 1] == '\n';)
        result.message[--end] = '\0';
    *error = result;
}
