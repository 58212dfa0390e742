/* Runs a search, and shows its trials as a bar or as lines. */
#include "cli/progress.h"

#include <signal.h>
#include <unistd.h>

enum { BAR_WIDTH = 40, MS_PER_SECOND = 1000 };

static volatile sig_atomic_t is_interrupted;

static void note_interrupt(int number) { is_interrupted = number; }

static void draw_bar(const FritTrial *trial) {
  fputs("\r[", stderr);
  for (size_t i = 0; i < BAR_WIDTH; i++) {
    fputc(i < BAR_WIDTH * trial->done / trial->total ? '#' : ' ', stderr);
  }
  fprintf(stderr, "] %zu of %zu candidates\033[K", trial->done, trial->total);
}

static void erase_bar(void) {
  if (isatty(STDERR_FILENO)) fputs("\r\033[K", stderr);
}

static bool show_trial(const FritTrial *trial, void *user_data) {
  Progress *progress = user_data;
  progress->done = trial->done;
  progress->total = trial->total;
  const char *name = trial->kernel ? trial->kernel->name : "splits";
  if (trial->rejection) {
    progress->rejected++;
    erase_bar();
    fprintf(stderr, "frit: %s cannot use \"%s\": %s\n", name, trial->tile, trial->rejection);
  } else if (progress->is_verbose) {
    printf("  %-20s rank %2u %10.1f us, default %10.1f %c %s\n", name, trial->rank,
           (double)trial->ns * 1e-3, (double)trial->default_ns * 1e-3, trial->is_winner ? '*' : ' ',
           trial->tile);
  }
  if (!progress->is_verbose && isatty(STDERR_FILENO)) draw_bar(trial);
  return !is_interrupted;
}

FritStatus progress_search(Progress *progress, const Session *session, const Model *model,
                           const FritBuildOptions *options) {
  struct sigaction previous;
  const struct sigaction once = {.sa_handler = note_interrupt,
                                 .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
  sigaction(SIGINT, &once, &previous);
  const Device *device = session->device;
  const FritStatus status = frit_tuning_search(
      device->tuning, device->context, model->graph, session->tensors,
      FRIT_SEARCH_OPTIONS(.build = options,
                          .budget_ms = (uint64_t)progress->budget_seconds * MS_PER_SECOND,
                          .on_trial = show_trial, .user_data = progress));
  sigaction(SIGINT, &previous, NULL);
  erase_bar();
  return status;
}
