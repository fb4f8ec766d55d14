/* Loads a fabric from saved files, recognizing each format by its content. */
#pragma once

#include "probe/formats/readers.h"

/* Reads the file of --topology, in any supported format, and that of --routes, which may be NULL. */
bool fabric_load(const char *topology_path, const char *routes_path, struct fabric **fabric,
                 struct fabric_source *source, struct error *error);

/* Any format that --topology takes, told by its content. */
bool fabric_read(struct fabric_text text, struct fabric **fabric, struct fabric_source *source,
                 struct error *error);
