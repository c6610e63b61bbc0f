- id: gpucost-check
  name: gpucost check
  description: Fails a commit whose training jobs are over budget, do not fit or cannot be read
  language: python
  entry: gpucost check
  # A job is several files together, and any file may be its script or its data.
  pass_filenames: false
  always_run: true
