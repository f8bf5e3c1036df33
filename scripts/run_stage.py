"""Every rule's command: `run_stage.py RECIPE NAME=OUTPUT...`. A job's log starts with its own."""

from featpop.workflow.forks import run_job

run_job()
