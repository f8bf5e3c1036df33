#!/usr/bin/env bash
# Run a command, as root, beside a one-node SLURM that lives as long as it does.
# Start it under `unshare --net --mount --pid --fork --mount-proc`: the daemons then see only a
# private loopback and a private /etc/slurm, and end with this script.
set -euo pipefail
state=$(mktemp --directory)
chmod 755 "$state"

ip link set lo up
ip address add 127.0.0.2/8 dev lo # name lookup wants an address besides 127.0.0.1
mount -t tmpfs none /etc/slurm
echo CgroupPlugin=cgroup/v1 >/etc/slurm/cgroup.conf
printf '%s\n' >/etc/slurm/slurm.conf \
    ClusterName=test 'SlurmctldHost=localhost(127.0.0.1)' SlurmUser=root \
    CommunicationParameters=NoCtldInAddrAny,NoInAddrAny \
    "AuthInfo=socket=$state/socket" "StateSaveLocation=$state" "SlurmdSpoolDir=$state" \
    "SlurmctldPidFile=$state/controller.pid" "SlurmdPidFile=$state/node.pid" \
    ProctrackType=proctrack/linuxproc MailProg=/bin/true SlurmdParameters=config_overrides \
    SelectType=select/cons_tres SelectTypeParameters=CR_CPU_Memory \
    SchedulerParameters=batch_sched_delay=0,sched_interval=1 \
    JobAcctGatherType=jobacct_gather/linux JobAcctGatherFrequency=task=1 \
    JobAcctGatherParams=OverMemoryKill \
    'NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=16000' \
    'PartitionName=usual Nodes=localhost Default=YES' 'PartitionName=asked Nodes=localhost'

mungekey --create --keyfile="$state/key"
munged --socket="$state/socket" --key-file="$state/key" --pid-file="$state/munge.pid" \
    --seed-file="$state/seed" --log-file="$state/munge.log"
slurmctld
slurmd -N localhost
timeout 60 bash -c 'until sinfo --noheader --format=%t | grep --quiet --line-regexp idle; do sleep 1; done'
"$@"
