#pragma once

#include "cli/messages.h"
#include "cli/options.h"

void print_help(void);
exit_status list_devices(void);
exit_status list_filters(const options *given);
exit_status dump_kernel(const options *given);
exit_status run_export(const options *given);
exit_status run_studio(const options *given);
exit_status run_send(const options *given);
exit_status run_get_models(const options *given);
exit_status run_bench(const options *given);
