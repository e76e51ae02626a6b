// The peer of `grpbench farm`: the usual MPI farmer, which gives a worker its next task when it answers.
//
//   mpirun -np WORKERS+1 mpi_farm PROFILE REPEAT SLOW_WORKER DEPTH
//
// Each worker has DEPTH tasks at a time; 1 is the textbook farm. Prints each run's milliseconds.

#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>

enum { work_tag, stop_tag };

static int64_t now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec * 1000000000LL + t.tv_nsec;
}

static void fail(const char* reason) {
  fprintf(stderr, "mpi_farm: %s\n", reason);
  MPI_Abort(MPI_COMM_WORLD, 2);
}

// Sleeps as a worker of grpbench does: what the kernel adds to one sleep is taken off the next.
static void work(int64_t* message, int size, double slowdown) {
  for (int64_t overslept = 0;;) {
    MPI_Status status;
    MPI_Recv(message, size, MPI_BYTE, 0, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    if (status.MPI_TAG == stop_tag) return;
    int64_t end = now() + (int64_t)(message[0] * slowdown) - overslept;
    struct timespec until = {end / 1000000000, end % 1000000000};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
    overslept = now() - end;
    MPI_Send(message, 1, MPI_INT64_T, 0, work_tag, MPI_COMM_WORLD);
  }
}

static void farm(const int64_t* tasks, int count, int workers, int depth, int64_t* message, int size) {
  int64_t began = now();
  for (int sent = 0, done = 0; done < count;) {
    MPI_Status status = {.MPI_SOURCE = 1 + sent % workers};
    if (sent == count || sent >= workers * depth) {
      MPI_Recv(message, 1, MPI_INT64_T, MPI_ANY_SOURCE, work_tag, MPI_COMM_WORLD, &status);
      ++done;
    }
    if (sent == count) continue;
    message[0] = tasks[sent++];
    MPI_Send(message, size, MPI_BYTE, status.MPI_SOURCE, work_tag, MPI_COMM_WORLD);
  }
  printf("%.3f\n", (now() - began) / 1e6);
  for (int i = 1; i <= workers; ++i) MPI_Send(NULL, 0, MPI_BYTE, i, stop_tag, MPI_COMM_WORLD);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, ranks, payload, count = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (argc != 5 || ranks < 2) fail("usage: mpirun -np WORKERS+1 mpi_farm PROFILE REPEAT SLOW_WORKER DEPTH");
  FILE* file = fopen(argv[1], "r");
  if (!file || fscanf(file, "grpbench-profile 1 payload-bytes %d", &payload) != 1) fail("cannot read the profile");
  int64_t* tasks = NULL;
  for (long long time; rank == 0 && fscanf(file, "%lld", &time) == 1; tasks[count++] = time) {
    if (!(tasks = realloc(tasks, (count + 1) * sizeof *tasks))) fail("out of memory");
  }
  int size = sizeof(int64_t) + payload;
  int64_t* message = calloc(size, 1);
  if (!message) fail("out of memory");

  prctl(PR_SET_TIMERSLACK, 1);
  for (int run = 0; run < atoi(argv[2]); ++run) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
      farm(tasks, count, ranks - 1, atoi(argv[4]), message, size);
    } else {
      work(message, size, rank == 1 ? atof(argv[3]) : 1);
    }
  }
  MPI_Finalize();
}
