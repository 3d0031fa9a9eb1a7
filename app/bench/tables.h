#pragma once

#include <jansson.h>

// Prints the benchmark's results for a person.
void print_tables(const json_t *results);
