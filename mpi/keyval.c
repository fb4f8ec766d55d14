#include "mpi/keyval.h"

#include <pthread.h>

static atomic_ulong generation = 1;

void keyval_prepare(struct keyval *keyval, void (*create)(int *value))
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    const unsigned long current = generation;
    if (keyval->generation == current)
        return;
    pthread_mutex_lock(&lock);
    if (keyval->generation < current) {
        int value;
        create(&value);
        keyval->value = value;
        keyval->generation = current;
    }
    pthread_mutex_unlock(&lock);
}

void keyval_expire_all(void)
{
    generation++;
}
