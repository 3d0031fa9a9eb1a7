// Offers and downloads models that are missing, by running this program's get-models.
#include "studio/commands/commands.h"

#include "core/os/system.h"
#include "core/text.h"

#include <errno.h>
#include <fcntl.h>
#include <libavutil/avstring.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ; // NOLINT(readability-redundant-declaration)

enum { POLL_MS = 100 };

// Returns a socket with all that it prints, or -1.
static int spawn_getter(const char *use, const char *flag, const char *folder, pid_t *child,
                        lf_error *error)
{
    const char *words[] = {"lumafuse", "get-models", use, flag, folder ? "--models" : NULL,
                           folder,     NULL};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        (void)lf_fail_av(error, AVERROR(errno), "cannot run get-models");
        return -1;
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    const int failure =
        posix_spawn(child, LF_OWN_PROGRAM, &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (failure && !lf_fail_av(error, AVERROR(failure), "cannot run get-models"))
        close(ends[0]);
    return failure ? -1 : ends[0];
}

// A line with a number is the share that is done. The others are appended to `text`, and the last
// of them is the error if it fails.
static bool run_getter(const char *use, const char *flag, const char *folder, background_task *task,
                       char *text, size_t size, lf_error *error)
{
    pid_t child = 0;
    struct pollfd output = {spawn_getter(use, flag, folder, &child, error), POLLIN, 0};
    if (output.fd < 0)
        return false;
    (void)lf_fail(error, "get-models has failed");
    char line[1024];
    for (size_t length = 0; !task->cancel;) {
        if (poll(&output, 1, POLL_MS) <= 0)
            continue;
        if (read(output.fd, &line[length], 1) != 1)
            break;
        if (line[length] != '\n' && ++length < sizeof line - 1)
            continue;
        line[length] = '\0';
        length = 0;
        const char *message = line;
        av_strstart(line, "lumafuse: ", &message);
        if (av_isdigit(line[0])) {
            task->share = lf_strtod(line, NULL);
        } else {
            av_strlcatf(text, size, "%s\n", line);
            (void)lf_fail(error, "%s", message);
        }
    }
    if (task->cancel && !lf_fail(error, "the download was cancelled"))
        kill(child, SIGKILL);
    close(output.fd);
    int status = 0;
    return waitpid(child, &status, 0) == child && status == 0;
}

void offer_models(studio *self, const char *use, const char *const *words)
{
    model_download *own = &self->download;
    if (own->task.is_running)
        return;
    question_view question = {.kind = QUESTION_MODELS};
    lf_error ignored;
    lf_unlock(&self->lock);
    const bool ok =
        run_getter(use, "--list", self->options.given->processing.hardware.models,
                   &(background_task){0}, question.text, sizeof question.text, &ignored);
    lf_lock(&self->lock);
    if (!ok)
        return;
    av_strlcpy(question.subject, use, sizeof question.subject);
    self->view.question = question;
    self->view.notices.message_until_ms = 0;
    memset((void *)own->retry, 0, sizeof own->retry);
    for (int i = 0; i < LF_COUNT(own->retry) - 1 && words[i]; i++)
        own->retry[i] = lf_filter_store_keep(&self->store, words[i], strlen(words[i]), &ignored);
}

static bool download(void *argument, lf_error *error)
{
    model_download *self = argument;
    return run_getter(self->use, "--progress", self->folder, &self->task, (char[1]){""}, 1, error);
}

bool get_models(studio *self, command_call *call, lf_error *error)
{
    model_download *own = &self->download;
    const char *use = call->arguments[0];
    if (own->task.is_running)
        return lf_fail(error, "a download is already running");
    if (!av_isgraph(use[0]) || use[0] == '-' ||
        av_strlcpy(own->use, use, sizeof own->use) >= sizeof own->use)
        return lf_fail_usage(error, "there are no models for '%s'", use);
    own->folder = self->options.given->processing.hardware.models;
    if (!task_start(&own->task, download, own, error))
        return false;
    self->view.download = task_progress_of(&own->task);
    while (call->waits && own->task.is_running && !self->ended)
        studio_rest(self);
    return !call->waits || (!own->task.is_running && own->task.ok) ||
           lf_fail(error, "%s",
                   own->task.is_running ? "lumafuse is ending" : own->task.error.message);
}

void poll_download(studio *self)
{
    model_download *own = &self->download;
    question_view *question = &self->view.question;
    const bool has_ended = task_collect(&own->task),
               was_offered = question->kind == QUESTION_MODELS;
    self->view.download = task_progress_of(&own->task);
    if (!has_ended)
        return;
    studio_announce(self, "%s", own->task.ok ? "the models are ready" : own->task.error.message);
    if (was_offered && !own->task.ok)
        av_strlcpy(question->text, own->task.error.message, sizeof question->text);
    if (!was_offered || !own->task.ok)
        return;
    question->kind = QUESTION_NONE;
    const char *words[LF_COUNT(own->retry)];
    memcpy((void *)words, (const void *)own->retry, sizeof words);
    lf_unlock(&self->lock);
    json_decref(studio_command(self, &(studio_request){.words = words}, &(lf_error){0}));
    lf_lock(&self->lock);
}
