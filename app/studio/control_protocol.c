#include "studio/control_protocol.h"

#include <errno.h>
#include <libavutil/avstring.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

// Numbers and truth values count as their text.
static const char *argument_text(json_t *arguments, size_t index)
{
    const json_t *value = json_array_get(arguments, index);
    if (json_is_number(value) || json_is_boolean(value)) {
        char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
        json_array_set_new(arguments, index, json_string(text));
        free(text);
    }
    return json_string_value(json_array_get(arguments, index));
}

bool control_parse(control_request *request, const char *line, size_t length, lf_error *error)
{
    json_error_t status;
    json_t *arguments = NULL;
    *request =
        (control_request){.document = json_loadb(line, length, JSON_REJECT_DUPLICATES, &status)};
    if (!request->document || json_unpack_ex(request->document, &status, 0, "{ss s?o s?s !}",
                                             "command", &request->words[0], "arguments", &arguments,
                                             "folder", &request->folder) != 0)
        return lf_fail_usage(
            error, "%s; a request is like {\"command\": \"filters\", \"arguments\": [\"gray\"]}",
            status.text);
    bool ok =
        !arguments || (json_is_array(arguments) && json_array_size(arguments) <= MOST_ARGUMENTS);
    for (size_t i = 0; ok && i < json_array_size(arguments); i++)
        ok = (request->words[i + 1] = argument_text(arguments, i)) != NULL;
    return ok || lf_fail_usage(error, "\"arguments\" takes a list of at most %d texts or numbers",
                               MOST_ARGUMENTS);
}

bool control_address(struct sockaddr_un *address, const char *path, lf_error *error)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    const size_t room = sizeof address->sun_path;
    return (path[0] && av_strlcpy(address->sun_path, path, room) < room) ||
           lf_fail_usage(error, "a socket's path has 1 to %zu bytes, which '%s' has not", room - 1,
                         path);
}

int control_connect(const struct sockaddr_un *address)
{
    const int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection < 0 ||
        connect(connection, (const struct sockaddr *)address, sizeof *address) == 0)
        return connection;
    const int cause = errno;
    close(connection);
    errno = cause;
    return -1;
}

bool control_write(int socket, json_t *value)
{
    char *text = json_dumps(value, JSON_REAL_PRECISION(10));
    const bool ok = text && dprintf(socket, "%s\n", text) > 0;
    free(text);
    json_decref(value);
    return ok;
}
