#!/usr/bin/env bash
# Runs Tenfold under srun or mpirun. A solver's or an archive's job requeues itself until it is done. The arguments are
# Tenfold's, and options given to sbatch override those below:
#
#   sbatch --nodes=8 --mem=0 tenfold.sbatch cp X.npy --rank 50 -o model.npz
#   TENFOLD_LAUNCHER=mpirun sbatch tenfold.sbatch tucker X.npy --error 1e-4 -o model.npz
#   sbatch --nodes=2 --ntasks-per-node=4 --gpus-per-node=4 tenfold.sbatch cp X.npy --rank 50 --device gpu -o model.npz
#
# Ask for memory there too: --mem=0 is all of each node's, and --dry-run says what a process needs. A --mem below would
# make sbatch refuse --mem-per-cpu and --mem-per-gpu.
#
#SBATCH --job-name=tenfold
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --cpus-per-task=4
#SBATCH --time=12:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
# The warning before the time limit. It must leave time for one iteration and a checkpoint:
#SBATCH --signal=B:USR1@300
set -u
trap : USR1 # until there is a run to warn

# ---- For your site. Load here the modules that Tenfold was built with.

tenfold=${TENFOLD:-tenfold}
threads=${SLURM_CPUS_PER_TASK:-1}
export OMP_NUM_THREADS=$threads OPENBLAS_NUM_THREADS=1

case ${TENFOLD_LAUNCHER:-srun} in
srun) # does not inherit --cpus-per-task in every version of SLURM
    launch=(srun --mpi="${SLURM_MPI_TYPE:-pmix}" --cpus-per-task="$threads" --cpu-bind=cores --kill-on-bad-exit) ;;
mpirun) # Open MPI's. SLURM's CPUs are cores or hardware threads, as the site chooses, so a trial tells which.
    launch=(mpirun -np "$SLURM_NTASKS" --map-by "ppr:$SLURM_NTASKS_PER_NODE:node:PE=$threads")
    if "${launch[@]}" --bind-to core true &>/dev/null; then
        launch+=(--bind-to core)
    else
        launch+=(--use-hwthread-cpus --bind-to hwthread)
    fi ;;
*)
    echo "TENFOLD_LAUNCHER is srun or mpirun, not '$TENFOLD_LAUNCHER'" >&2
    exit 2 ;;
esac

# ---- The same everywhere.

case ${1-} in
cp | tucker | btd | ll1 | coupled | parafac2 | rank | archive) ;;
*) # The other commands keep no checkpoint, so they use their time to the end.
    trap '' USR1
    "${launch[@]}" "$tenfold" "$@"
    exit ;;
esac

job=$SLURM_JOB_ID
[[ -z ${SLURM_ARRAY_TASK_ID:-} ]] || job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID

# A requeued job keeps its number, and so finds its own checkpoint, unless the arguments name another.
checkpoint=tenfold-$job.checkpoint.npz
output='' previous=''
for word in "$@"; do
    [[ $previous != --checkpoint ]] || checkpoint=$word
    [[ $word != --checkpoint=* ]] || checkpoint=${word#*=}
    [[ $previous != -o && $previous != --output ]] || output=$word
    [[ $word != --output=* ]] || output=${word#*=}
    previous=$word
done
saving=(--checkpoint "$checkpoint")
[[ $1 != archive ]] || saving=() checkpoint=$output/staged # an archive saves its windows in its own folder

checkpoint_version() { stat --dereference --format='%i %y' -- "$checkpoint" 2>/dev/null; }
version_at_start=$(checkpoint_version)

# The shell runs a trap only while it waits for a background command, and then the wait returns early.
"${launch[@]}" "$tenfold" "$@" "${saving[@]}" &
launcher=$!
trap 'kill -USR1 "$launcher" 2>/dev/null' USR1
trap : TERM # SLURM sends it to the processes too, which need time to save
while kill -0 "$launcher" 2>/dev/null; do wait "$launcher"; done
wait "$launcher"
status=$?

# A launch that srun aborts can end with 0.
if [[ $status == 0 && -n $output && ! -e $output && " $* " != *" --dry-run "* ]]; then
    echo "The launcher ended without an error, but there is no $output" >&2
    exit 1
fi

# 75 asks for more time, and with 1 or 2 Tenfold has named what is wrong. A crash gets another try only if the run had
# advanced, so that no job requeues for ever.
case $status in
0 | 1 | 2) exit "$status" ;;
75) ;;
*) [[ $(checkpoint_version) != "$version_at_start" ]] || exit "$status" ;;
esac

# A job that was cancelled must stay so, and one that was pre-empted is requeued already.
if [[ $(squeue --noheader --jobs="$job" --format=%T) == RUNNING ]]; then
    echo "Status $status: requeueing job $job, which will go on from $checkpoint" >&2
    scontrol requeue "$job"
fi
exit "$status"
