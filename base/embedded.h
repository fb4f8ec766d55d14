/* Text files that are built into the program. mk/embed.mk lists them and generates the initializers:
 *
 *     static const struct embedded_file files[] = {
 *     #include "NAME.inc"
 *     }; */
#pragma once

struct embedded_file {
    const char *name; /* without its folder */
    const char *text;
};
