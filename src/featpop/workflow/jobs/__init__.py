"""Run one stage of the workflow as a job."""
