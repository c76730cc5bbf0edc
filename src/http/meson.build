sources += files(
  'client.cpp',
  'line.cpp',
  'logins.cpp',
  'message.cpp',
  'transfer.cpp',
)
