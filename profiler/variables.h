/* What `tutti profile` tells the profiler in the program. Both are absolute paths, or unset. */
#pragma once

#define PROFILER_TABLE_VARIABLE "TUTTI_PROFILER_TABLE"
#define PROFILER_OUTPUT_VARIABLE "TUTTI_PROFILER_OUTPUT"
