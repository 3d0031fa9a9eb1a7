// lumafuse send: the control socket's client.
#include "cli/commands.h"

#include "studio/control_protocol.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

static json_t *make_request(char *const *words, lf_error *error)
{
    char folder[PATH_MAX];
    json_t *arguments = json_array();
    bool ok = true;
    for (char *const *word = words + 1; *word; word++)
        ok &= json_array_append_new(arguments, json_string(*word)) == 0;
    json_t *request = json_pack("{sssoso*}", "command", words[0], "arguments", arguments, "folder",
                                getcwd(folder, sizeof folder) ? json_string(folder) : NULL);
    if (ok && request && json_object_get(request, "folder"))
        return request;
    json_decref(request);
    (void)lf_fail_usage(error, "a command, its arguments and the current folder must be UTF-8");
    return NULL;
}

static json_t *exchange(const char *path, char *const *words, lf_error *error)
{
    struct sockaddr_un address;
    json_t *request = control_address(&address, path, error) ? make_request(words, error) : NULL;
    if (!request)
        return NULL;
    const int socket = control_connect(&address);
    if (socket < 0) {
        lf_set_av_error(error, AVERROR(errno), "no lumafuse with --control answers at %s", path);
        json_decref(request);
        return NULL;
    }
    // Even if that fails, the other end may have said why.
    control_write(socket, request);
    json_t *reply = json_loadfd(socket, JSON_DISABLE_EOF_CHECK, NULL);
    close(socket);
    if (!reply)
        (void)lf_fail(error, "%s closed the connection without an answer", path);
    return reply;
}

exit_status run_send(const options *given)
{
    signal(SIGPIPE, SIG_IGN);
    lf_error error;
    json_t *reply = exchange(given->control_path, given->words, &error);
    if (!reply)
        return report_failure(&error);
    const char *refusal = json_string_value(json_object_get(reply, "error"));
    const bool ok = json_is_true(json_object_get(reply, "ok"));
    const bool is_usage = json_integer_value(json_object_get(reply, "status")) == STATUS_USAGE;
    char *answer = ok ? json_dumps(reply, JSON_REAL_PRECISION(10)) : NULL;
    if (answer)
        print_line("%s", answer);
    else
        say_lines(ok ? "out of memory" : refusal ? refusal : "the answer is not lumafuse's");
    const bool printed = answer != NULL;
    free(answer);
    json_decref(reply);
    return printed ? STATUS_DONE : is_usage ? STATUS_USAGE : STATUS_FAILED;
}
