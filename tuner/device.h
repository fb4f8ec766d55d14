/* The tuner's candidates for device buffers. They wrap the rules that were chosen for host buffers. */
#pragma once

#include "tuner/family.h"

extern const struct family device_family;

/* Local: whether this rank has a GPU. Loads the CUDA driver, after which host calls cost a little more. */
bool device_family_present(void);
