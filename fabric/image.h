/* A fabric as one block of bytes without pointers, which the ranks of a node can share. It is for processes
 * of the same build, and is never stored. */
#pragma once

#include "fabric/fabric.h"

/* Returns the image, which the caller frees, or NULL when out of memory. */
char *fabric_image_create(const struct fabric *fabric, size_t *bytes);

/* Returns a fabric whose ports, names and forwarding tables stay in `image`, or NULL when out of memory. The
 * image must be aligned like malloc's memory, and outlive it. */
struct fabric *fabric_image_open(const char *image);
