/* The MPI functions that the profiler intercepts, besides the collectives and the calls on requests. front/
 * is compiled a second time with this header first, which makes libtutti-profile.so: the same front, with
 * these entries and with the profiler as its back end.
 * */
#pragma once

#define BACK_END_STEM "profiler"

#define ENTRY_POINTS(X) X(Init, 2) X(Init_thread, 4) X(Finalize, 0) X(Comm_free, 1) X(Comm_disconnect, 1)
