/* This library is preloaded into a process with CARLA's real client, and does to its Traffic Manager what a busy host
 * does by chance. It replaces nothing of CARLA's: it only stands between the client and three functions of libc.
 *
 * LOSE_SIGNAL    "start" or "end" chooses the signal that begins a step of the manager, or the one that ends it.
 * LOSE_NUMBERS   Of those signals that find their receiver asleep, these are lost. It is written as ",0,2,60,".
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MANAGER "TrafficManagerLocal3Run"
#define TICKER "TrafficManagerLocal15SynchronousTick"
#define CALLERS 4 /* A wait's caller is among this many frames of the stack. */

atomic_int hold_step;    /* While a test sets this, a manager that has been woken keeps computing. */
atomic_int hold_listen;  /* While a test sets this, listen() opens its port but does not return. */
atomic_int is_holding;   /* This tells the test that either hold has begun. */

static _Atomic(pthread_cond_t *) receiver; /* The chosen signal's receiver sleeps on this, if it sleeps. */
static atomic_int signals;
static int (*real_wait)(pthread_cond_t *, pthread_mutex_t *);
static int (*real_signal)(pthread_cond_t *);

__attribute__((constructor)) static void find_functions(void) {
    real_wait = dlvsym(RTLD_NEXT, "pthread_cond_wait", "GLIBC_2.3.2");
    real_signal = dlvsym(RTLD_NEXT, "pthread_cond_signal", "GLIBC_2.3.2");
}

static int is_called_by(const char *name) {
    void *frames[CALLERS];
    int count = backtrace(frames, CALLERS);
    for (int index = 0; index < count; index++) {
        Dl_info found;
        if (dladdr(frames[index], &found) && found.dli_sname && strstr(found.dli_sname, name)) {
            return 1;
        }
    }
    return 0;
}

int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
    static _Thread_local pthread_cond_t *known;
    static _Thread_local int is_manager;
    static _Thread_local int is_ticker;
    if (condition != known) {
        known = condition;
        is_manager = is_called_by(MANAGER);
        is_ticker = is_called_by(TICKER);
        /* That took so long that a signal may have been lost by chance. A wait may end early, so this one does, and
         * its caller tests the flag again. */
        return 0;
    }
    const char *chosen = getenv("LOSE_SIGNAL");
    int is_receiver = chosen && (strcmp(chosen, "start") == 0 ? is_manager : is_ticker);
    if (is_receiver) {
        receiver = condition;
    }
    int result = real_wait(condition, mutex);
    if (is_receiver) {
        receiver = NULL;
    }
    if (hold_step && is_manager) {
        pthread_mutex_unlock(mutex);
        is_holding = 1;
        while (hold_step) {
            sched_yield();
        }
        pthread_mutex_lock(mutex);
    }
    return result;
}

int pthread_cond_signal(pthread_cond_t *condition) {
    if (condition == receiver) {
        char number[16];
        snprintf(number, sizeof number, ",%d,", signals++);
        if (strstr(getenv("LOSE_NUMBERS"), number)) {
            return 0;
        }
    }
    return real_signal(condition);
}

int listen(int socket, int backlog) {
    int (*real_listen)(int, int) = dlsym(RTLD_NEXT, "listen");
    int result = real_listen(socket, backlog);
    while (hold_listen) {
        is_holding = 1;
        usleep(1000);
    }
    return result;
}
