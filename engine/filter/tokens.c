#include "filter/tokens.h"

#include <libavutil/avstring.h>
#include <string.h>

static bool is_word_character(char c)
{
    return c == '_' || av_isdigit(c) || (av_tolower(c) >= 'a' && av_tolower(c) <= 'z') ||
           (c & 0x80);
}

// A backslash joins a line to the next.
static const char *line_end(const char *text)
{
    for (; *text && *text != '\n'; text++)
        if (*text == '\\')
            text += av_strstart(text + 1, "\r\n", NULL) ? 2 : text[1] == '\n';
    return text;
}

static const char *comment_end(const char *text)
{
    const char *close = strstr(text + 2, "*/");
    return close ? close + 2 : text + strlen(text);
}

static const char *skip_blanks(const char *text)
{
    for (;;) {
        if (av_isspace(*text))
            text++;
        else if (av_strstart(text, "//", NULL))
            text = line_end(text);
        else if (av_strstart(text, "/*", NULL))
            text = comment_end(text);
        else
            return text;
    }
}

static const char *quoted_end(const char *text)
{
    const char quote = *text++;
    for (; *text && *text != quote && *text != '\n'; text++)
        text += *text == '\\' && text[1];
    return text + (*text == quote);
}

static const char *directive_end(const char *text)
{
    const char *end = line_end(text);
    while (text < end && !av_strstart(text, "//", NULL)) {
        // A comment that begins in the line may end in a later one.
        if (av_strstart(text, "/*", NULL))
            end = line_end(text = comment_end(text));
        else
            text = *text == '"' ? quoted_end(text) : text + 1;
    }
    return end;
}

lf_token lf_token_at(const char *text)
{
    const char *begin = skip_blanks(text), *end = begin;
    if (!*begin)
        return (lf_token){LF_TOKEN_END, begin, begin};
    if (*begin == '#')
        return (lf_token){LF_TOKEN_DIRECTIVE, begin, directive_end(begin)};
    if (*begin == '"' || *begin == '\'')
        return (lf_token){*begin == '"' ? LF_TOKEN_STRING : LF_TOKEN_SIGN, begin,
                          quoted_end(begin)};
    if (av_isdigit(*begin) || (*begin == '.' && av_isdigit(begin[1]))) {
        while (is_word_character(*end) || *end == '.' ||
               ((*end == '-' || *end == '+') && av_tolower(end[-1]) == 'e'))
            end++;
        return (lf_token){LF_TOKEN_NUMBER, begin, end};
    }
    while (is_word_character(*end))
        end++;
    return end > begin ? (lf_token){LF_TOKEN_WORD, begin, end}
                       : (lf_token){LF_TOKEN_SIGN, begin, begin + 1};
}

bool lf_token_is(lf_token token, const char *text)
{
    const size_t length = (size_t)lf_token_length(token);
    return strlen(text) == length && memcmp(token.begin, text, length) == 0;
}

bool lf_token_is_sign(lf_token token, const char *signs)
{
    return token.kind == LF_TOKEN_SIGN && strchr(signs, *token.begin);
}
