/* Loads a fabric from saved files, recognizing each format by its content. */
#pragma once

#include "probe/formats/readers.h"

/* Reads the --topology file, in any supported format, and the --routes file, which may be NULL. Free the
 * result with fabric_free. */
bool fabric_load(const char *topology_path, const char *routes_path, struct fabric **fabric,
                 struct fabric_source *source, struct error *error);

/* Parses text in any format that --topology accepts. */
bool fabric_read(struct fabric_text text, struct fabric **fabric, struct fabric_source *source,
                 struct error *error);
