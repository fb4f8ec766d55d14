#include "runtime/device.h"
#include "gpu/presence.h"
#include "runtime/serve.h"

void device_prepare(struct communicator *state, const struct table *table)
{
    (void)state, (void)table;
}

void device_release(struct communicator *state)
{
    (void)state;
}

int device_serve(struct communicator *state, const struct arguments *arguments)
{
    gpu_presence_find();
    return serve_host(state, arguments);
}
