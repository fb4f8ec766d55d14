/* <ctype.h> and strcasecmp follow the application's locale, in which "I" need not be the capital of "i".
 * These do not. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define ASCII_BLANKS " \t\r\n"
#define ASCII_DIGITS "0123456789"
#define ASCII_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static inline bool ascii_is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static inline char ascii_lower(char character)
{
    return (char)(character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character);
}

static inline const char *ascii_skip_blanks(const char *text)
{
    return text + strspn(text, ASCII_BLANKS);
}

/* What follows `prefix`, in any letter case, at the start of `text`. NULL if it is not there. */
static inline const char *ascii_after(const char *text, const char *prefix)
{
    for (; *prefix; text++, prefix++)
        if (ascii_lower(*text) != ascii_lower(*prefix))
            return NULL;
    return text;
}

/* Whether `text` is `name`, in any letter case and with any blanks around it. */
static inline bool ascii_is_name(const char *text, const char *name)
{
    const char *rest = ascii_after(ascii_skip_blanks(text), name);
    return rest && !*ascii_skip_blanks(rest);
}

/* Turns control characters into blanks, so that text from a file stays on one line and moves no cursor. */
static inline void ascii_make_printable(char *text)
{
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == '\x7f')
            *text = ' ';
}
