// What is installed about the program's options, written from the tables that the program uses.
#pragma once

void print_man_page(void);
void print_completion(void);
