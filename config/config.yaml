# The smallest config, and the one that snakedeploy gives a new project. Name your own files here, or
# write a config for them with `featpop init`. docs/configuration.md has every key.
name: my-study # results go to results/my-study/
data:
  format: cic-ids2018
  files: [flows/*.csv]
