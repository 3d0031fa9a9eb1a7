// libFuzzer's entry: the input is a command line, one argument to a line, and also a chain.
#include "cli/options.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_chain(const char *text)
{
    lf_chain chain = {0}, again = {0};
    lf_error error;
    if (!lf_chain_parse(&chain, text, NULL, &error))
        return;
    AVBPrint described;
    av_bprint_init(&described, 0, AV_BPRINT_SIZE_UNLIMITED);
    lf_chain_describe(&chain, &described);
    if (!lf_chain_parse(&again, described.str, NULL, &error) || again.count != chain.count ||
        memcmp(again.steps, chain.steps, (size_t)chain.count * sizeof(lf_step)) != 0)
        abort();
    av_bprint_finalize(&described, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    av_log_set_level(AV_LOG_QUIET);
    char *text = strndup((const char *)data, size), *arguments[64] = {"lumafuse"}, *rest = text;
    int count = 1;
    while (rest && count + 1 < LF_COUNT(arguments)) {
        arguments[count] = strsep(&rest, "\n");
        check_chain(arguments[count++]);
    }
    options parsed;
    lf_error error = {0};
    if (!options_parse(&parsed, count, arguments, &error) && !error.message[0])
        abort();
    options_free(&parsed);
    free(text);
    return 0;
}
