#include "window/client/sound.h"

// In samples: what is kept queued, and how far the sound may drift before it jumps or waits.
enum { QUEUED = LF_SOUND_RATE / 2, MAX_DRIFT = LF_SOUND_RATE * 6 / 100, CHUNK = 2048 };

void sound_init(sound *self)
{
    *self = (sound){0};
    if (SDL_InitSubSystem(SDL_INIT_AUDIO) != 0)
        SDL_GetErrorMsg(self->init_error, sizeof self->init_error);
}

bool sound_open(void *context, const lf_input_options *options, const lf_source_info *video,
                const lf_sound_edits *edits, lf_error *error)
{
    sound *self = context;
    const SDL_AudioSpec wanted = {
        .freq = LF_SOUND_RATE, .format = AUDIO_S16SYS, .channels = 2, .samples = 512};
    SDL_AudioSpec given = {0};
    if (!self->init_error[0])
        self->device =
            SDL_OpenAudioDevice(NULL, 0, &wanted, &given, SDL_AUDIO_ALLOW_SAMPLES_CHANGE);
    if (!self->device)
        return lf_fail(error, "there is no device to play sound on (%s)",
                       self->init_error[0] ? self->init_error : SDL_GetError());
    // One buffer is being played while the next waits.
    self->device_samples = given.samples * 3 / 2;
    self->track = lf_list_append(&self->edits, edits, error)
                      ? lf_soundtrack_open(options, video, error)
                      : NULL;
    if (!self->track)
        sound_close(self);
    return self->track != NULL;
}

void sound_close(void *context)
{
    sound *self = context;
    if (self->device)
        SDL_CloseAudioDevice(self->device);
    lf_soundtrack_close(&self->track);
    free(self->edits.items);
    self->edits = (lf_sound_edits){0};
    self->device = 0;
    self->in_sync = self->waits = false;
}

static int queued_samples(const sound *self)
{
    return (int)(SDL_GetQueuedAudioSize(self->device) / sizeof(lf_sound_sample));
}

double sound_follow(void *context, double seconds)
{
    sound *self = context;
    if (!self->device)
        return 0;
    if (isnan(seconds)) {
        SDL_PauseAudioDevice(self->device, true);
        self->in_sync = false;
        return 0;
    }
    const int64_t due = llrint(seconds * LF_SOUND_RATE) + self->device_samples;
    int64_t ahead = self->next_position - queued_samples(self) - due;
    if (!self->in_sync || ahead < -MAX_DRIFT || ahead > QUEUED) {
        SDL_ClearQueuedAudio(self->device);
        self->next_position = due;
        self->in_sync = true;
        ahead = 0;
    }
    // Pictures that come too slowly are all shown, so the sound waits for them.
    self->waits = ahead > (self->waits ? 0 : MAX_DRIFT);
    for (int queued = queued_samples(self); queued < QUEUED; queued += CHUNK) {
        lf_sound_sample chunk[CHUNK];
        lf_soundtrack_read(self->track, self->next_position, chunk, CHUNK);
        lf_edit_samples(&self->edits, chunk, CHUNK, (double)self->next_position / LF_SOUND_RATE);
        SDL_QueueAudio(self->device, chunk, sizeof chunk);
        SDL_PauseAudioDevice(self->device, self->waits);
        self->next_position += CHUNK;
    }
    SDL_PauseAudioDevice(self->device, self->waits);
    return self->waits ? 0 : (double)ahead / LF_SOUND_RATE;
}
