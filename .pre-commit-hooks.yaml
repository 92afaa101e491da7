# Both run the goldpath that is on the PATH. docs/install.md shows how to put it there.
- id: goldpath-test
  name: goldpath test
  description: Generate, diff and check every fixture of the suite.
  entry: goldpath test
  language: system
  pass_filenames: false
  # A generator may read any file, and a deleted file is not among those that pre-commit looks at.
  always_run: true

- id: goldpath-check
  name: goldpath check
  description: Check that the machines of the root modules in `args` can boot.
  entry: goldpath check
  args: [.]
  language: system
  pass_filenames: false
  always_run: true
