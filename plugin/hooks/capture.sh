# Passes a hook's event to the command line, if this clone has opted in. It prints nothing and always succeeds.
project="${CLAUDE_PROJECT_DIR:-.}"
exec >/dev/null 2>&1
if git -C "$project" config --local --get whetstone.capture; then
  PATH="$PATH:$project/node_modules/.bin" whetstone capture hook
fi
# Claude Code may still be writing the event.
cat
exit 0
