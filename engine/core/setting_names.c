#include "core/setting_names.h"

#include <libavutil/avstring.h>
#include <stdio.h>
#include <string.h>

static lf_setting_speller *speller;

void lf_set_setting_speller(lf_setting_speller *spell)
{
    speller = spell;
}

lf_spelled lf_spell_setting(const char *identifier)
{
    lf_spelled plain;
    av_strlcpy(plain.text, identifier, sizeof plain.text);
    return speller ? speller(identifier) : plain;
}

lf_spelled lf_spell_settings(const char *literal)
{
    lf_spelled result = {""};
    for (const char *open, *close; (open = strstr(literal, "{{")) && (close = strstr(open, "}}"));
         literal = close + 2) {
        char identifier[64];
        snprintf(identifier, sizeof identifier, "%.*s", (int)(close - open) - 2, open + 2);
        av_strlcatf(result.text, sizeof result.text, "%.*s%s", (int)(open - literal), literal,
                    lf_spell_setting(identifier).text);
    }
    av_strlcat(result.text, literal, sizeof result.text);
    return result;
}
