- id: willraise
  name: willraise
  description: Flags calls and launch commands that will raise.
  # willraise picks out the kinds of file that it reads, and runs its own workers.
  entry: willraise check --force-exclude
  language: python
  types: [text]
  require_serial: true
