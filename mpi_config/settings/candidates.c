#include "mpi_config/settings/candidates.h"

#include "base/document.h"
#include "base/embedded.h"
#include "base/file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { FILE_LIMIT_BYTES = 1 << 20, VALUE_LIMIT_BYTES = 4096 };

static const struct embedded_file built_in[] = {
#include "settings.inc"
};

struct reader {
    const char *name, *mpi;
    struct settings *settings;
    struct error *error;
    int *lines; /* for each setting, where this file gave it, or 0 */
};

#define refuse(reader, value, ...)                                                                           \
    (error_format((reader)->error, __VA_ARGS__),                                                             \
     error_prefix((reader)->error, "%s:%d", (reader)->name, (value)->line))

void setting_free(struct setting *setting)
{
    while (setting->assignment_count > 0)
        free(setting->assignments[--setting->assignment_count]);
}

/* Sorts a map's values into `found`, by the place of their keys in `keys`, which ends with NULL. */
static bool read_keys(const struct reader *reader, const struct document_value *map, const char *const *keys,
                      const char *advice, const struct document_value **found)
{
    if (map->kind != DOCUMENT_MAP)
        return refuse(reader, map, "expected the keys %s", advice);
    for (const struct document_value *key = map->first; key; key = key->next->next) {
        size_t index = 0;
        while (keys[index] && strcasecmp(keys[index], key->text) != 0)
            index++;
        if (!keys[index])
            return refuse(reader, key, "unknown key '%s'; use %s", key->text, advice);
        if (found[index])
            return refuse(reader, key, "'%s' is given twice; remove one", key->text);
        found[index] = key->next;
    }
    return true;
}

static bool check_text(const struct reader *reader, const struct document_value *value, const char *what,
                       size_t capacity)
{
    if (value->kind != DOCUMENT_TEXT)
        return refuse(reader, value, "%s needs one value; put it in quotes", what);
    if (strlen(value->text) >= capacity)
        return refuse(reader, value, "%s is longer than %zu bytes; shorten it", what, capacity - 1);
    for (const char *letter = value->text; *letter; letter++)
        if (iscntrl((unsigned char)*letter))
            return refuse(reader, value, "%s holds a line break or control character; remove it", what);
    return true;
}

static bool is_variable_name(const char *name)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_')
        length++;
    return length > 0 && !name[length] && !isdigit((unsigned char)name[0]);
}

static bool sets(const struct setting *setting, const char *variable)
{
    const size_t length = strlen(variable);
    for (size_t index = 0; index < setting->assignment_count; index++)
        if (!strncmp(setting->assignments[index], variable, length) &&
            setting->assignments[index][length] == '=')
            return true;
    return false;
}

static bool read_environment(const struct reader *reader, const struct document_value *map,
                             struct setting *setting)
{
    if (map->kind != DOCUMENT_MAP || !map->first)
        return refuse(reader, map, "env needs variables and their values, as in {UCX_TLS: 'rc,sm,self'}");
    for (const struct document_value *key = map->first; key; key = key->next->next) {
        if (!is_variable_name(key->text))
            return refuse(reader, key, "'%s' is not a variable's name; use letters, digits and _", key->text);
        if (sets(setting, key->text))
            return refuse(reader, key, "'%s' is given twice; remove one", key->text);
        if (setting->assignment_count == SETTING_VARIABLE_LIMIT)
            return refuse(reader, key, "a candidate sets at most %d variables", SETTING_VARIABLE_LIMIT);
        if (key->next->kind == DOCUMENT_NOTHING)
            return refuse(reader, key, "%s has no value; a value with commas needs quotes", key->text);
        if (!check_text(reader, key->next, key->text, VALUE_LIMIT_BYTES))
            return false;
        if (asprintf(&setting->assignments[setting->assignment_count], "%s=%s", key->text, key->next->text) <
            0)
            return refuse(reader, key, "out of memory");
        setting->assignment_count++;
    }
    return true;
}

/* Takes over the setting's variables. */
static bool add(const struct reader *reader, const struct document_value *place, struct setting *setting)
{
    struct settings *settings = reader->settings;
    size_t index = 0;
    while (index < settings->count && strcasecmp(settings->items[index].name, setting->name) != 0)
        index++;
    if (index == 0)
        return refuse(reader, place, "the name 'default' is kept for the MPI as it is; choose another");
    if (index == SETTING_LIMIT)
        return refuse(reader, place, "there can be at most %d candidates", SETTING_LIMIT - 1);
    if (reader->lines[index])
        return refuse(reader, place, "line %d also has a candidate called '%s'; rename one",
                      reader->lines[index], setting->name);
    reader->lines[index] = place->line;
    if (index == settings->count)
        settings->count++;
    else
        setting_free(&settings->items[index]);
    settings->items[index] = *setting;
    setting->assignment_count = 0;
    return true;
}

static bool read_candidate(const struct reader *reader, const struct document_value *map)
{
    enum { NAME, KIND, MPI, ENV, KEY_COUNT };
    static const char *const keys[] = {"name", "kind", "mpi", "env", NULL};
    const struct document_value *found[KEY_COUNT] = {0};
    if (!read_keys(reader, map, keys, "name, kind, mpi and env", found))
        return false;
    for (int key = 0; key < KEY_COUNT; key++)
        if (found[key] && found[key]->kind == DOCUMENT_NOTHING)
            found[key] = NULL;
    if (!found[NAME] || !found[NAME]->text[0] || !found[ENV])
        return refuse(reader, map, "a candidate needs a name and an env");
    for (int key = NAME; key <= MPI; key++)
        if (found[key] && !check_text(reader, found[key], keys[key], SETTING_NAME_CAPACITY))
            return false;
    const char *mpi = found[MPI] ? found[MPI]->text : reader->mpi;
    if (strcasecmp(mpi, "mpich") != 0 && strcasecmp(mpi, "openmpi") != 0)
        return refuse(reader, found[MPI] ? found[MPI] : map, "unknown mpi '%s'; use mpich or openmpi", mpi);

    struct setting setting = {0};
    snprintf(setting.name, sizeof setting.name, "%s", found[NAME]->text);
    snprintf(setting.kind, sizeof setting.kind, "%s", found[KIND] ? found[KIND]->text : "site");
    const bool read = read_environment(reader, found[ENV], &setting) &&
                      (strcasecmp(mpi, reader->mpi) != 0 || add(reader, map, &setting));
    setting_free(&setting);
    return read;
}

static bool read_file(const struct reader *reader, const struct document_value *root)
{
    enum { VERSION, CANDIDATES, KEY_COUNT };
    static const char *const keys[] = {"tutti_settings", "candidates", NULL};
    const struct document_value *found[KEY_COUNT] = {0};
    if (!read_keys(reader, root, keys, "tutti_settings and candidates", found))
        return false;
    if (found[VERSION] && strcmp(found[VERSION]->text, "1") != 0)
        return refuse(reader, found[VERSION], "this Tutti reads format 1, not '%s'", found[VERSION]->text);
    if (!found[CANDIDATES] || found[CANDIDATES]->kind != DOCUMENT_LIST)
        return refuse(reader, found[CANDIDATES] ? found[CANDIDATES] : root, "candidates needs a list");
    for (const struct document_value *item = found[CANDIDATES]->first; item; item = item->next)
        if (!read_candidate(reader, item))
            return false;
    return true;
}

bool settings_parse(const char *text, size_t length, const char *name, const char *mpi,
                    struct settings *settings, struct error *error)
{
    struct document document;
    if (!document_parse(text, length, name, &document, error))
        return false;
    int lines[SETTING_LIMIT] = {0};
    const bool read = read_file(&(struct reader){name, mpi, settings, error, lines}, document.root);
    document_free(&document);
    return read;
}

bool settings_start(const char *mpi, struct settings *settings, struct error *error)
{
    settings->items[0] = (struct setting){.name = "default", .kind = "default"};
    settings->count = 1;
    return settings_parse(built_in->text, strlen(built_in->text), built_in->name, mpi, settings, error);
}

bool settings_load(const char *path, const char *mpi, struct settings *settings, struct error *error)
{
    char *text;
    size_t length;
    if (!file_read(path, FILE_LIMIT_BYTES, &text, &length, error))
        return false;
    const bool read = settings_parse(text, length, path, mpi, settings, error);
    free(text);
    return read;
}

static bool is_word(const char *name, const char *word, size_t length)
{
    return strlen(name) == length && strncasecmp(name, word, length) == 0;
}

bool settings_keep_only(struct settings *settings, const char *names, struct error *error)
{
    bool wanted[SETTING_LIMIT] = {true};
    for (const char *word = names; *(word += strspn(word, ", "));) {
        const size_t span = strcspn(word, ",");
        size_t length = span;
        while (word[length - 1] == ' ')
            length--;
        bool known = false;
        for (size_t index = 0; index < settings->count; index++)
            if (is_word(settings->items[index].name, word, length) ||
                is_word(settings->items[index].kind, word, length))
                known = wanted[index] = true;
        if (!known)
            return error_set(error, "no candidate or kind is called '%.*s'; --list shows them", (int)length,
                             word);
        word += span;
    }
    size_t kept = 0;
    for (size_t index = 0; index < settings->count; index++)
        if (wanted[index])
            settings->items[kept++] = settings->items[index];
        else
            setting_free(&settings->items[index]);
    settings->count = kept;
    return true;
}

void settings_free(struct settings *settings)
{
    while (settings->count > 0)
        setting_free(&settings->items[--settings->count]);
}

bool setting_concerns_threads(const struct setting *setting)
{
    return setting->assignment_count == 0 || strcasecmp(setting->kind, "channels") == 0;
}
