/* A side runs in a process of its own, so that its peak memory is its own. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static sample take_turn(subject *self, const probe *kind, double seconds) {
    sample turn = {0};
    double start = now();
    do {
        kind->work(&turn, self);
        turn.seconds = now() - start;
    } while (turn.seconds < seconds);
    if (kind->annotate)
        kind->annotate(&turn, self);
    turn.peak_bytes = peak_bytes();
    return turn;
}

/* The first turn, of a single piece of work, is the warm-up. */
static void serve(int socket, const setup *chosen) {
    subject self = {0};
    subject_open(&self, chosen);
    double seconds = 0;
    do {
        sample turn = take_turn(&self, chosen->probe, seconds);
        send(socket, &turn, sizeof turn, MSG_NOSIGNAL);
    } while (recv(socket, &seconds, sizeof seconds, 0) == sizeof seconds);
    subject_close(&self);
}

bool child_start(child *self, const setup *chosen) {
    int ends[2];
    require(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0, "socketpair");
    fflush(stdout);
    *self = (child){.id = fork(), .socket = ends[0]};
    require(self->id >= 0, "fork");
    if (self->id == 0) {
        close(ends[0]);
        serve(ends[1], chosen);
        _exit(EXIT_SUCCESS);
    }
    close(ends[1]);
    return child_collect(&(sample){0}, self);
}

void child_ask(const child *self, double seconds) {
    send(self->socket, &seconds, sizeof seconds, MSG_NOSIGNAL);
}

bool child_collect(sample *turn, const child *self) {
    return recv(self->socket, turn, sizeof *turn, 0) == sizeof *turn;
}

/* Later children inherit the socket, so closing it alone would not tell this one to end. */
bool child_stop(child *self) {
    int status;
    shutdown(self->socket, SHUT_RDWR);
    close(self->socket);
    return waitpid(self->id, &status, 0) == self->id && status == 0;
}
