# Prints zsh's completions of each line, and then "==". It completes only on a terminal.
#
# Usage: zsh -f complete.zsh FOLDER_OF_FUNCTIONS LINE...
zmodload zsh/zpty
cat >setup.zsh <<END
fpath=(${(q)1} \$fpath)
autoload -U compinit && compinit -uD
# Notes each match. With -A, -D or -O a call only asks what would match.
compadd() {
	local -a matches
	if ((!\${@[(I)-[ADO]]})); then
		builtin compadd -O matches "\$@"
		print -rl -- "\$IPREFIX"\${^matches} >>matches
	fi
	builtin compadd "\$@"
}
note() { zle complete-word; print '==' >>matches; BUFFER=; zle -I; print DONE }
zle -N note && bindkey '^T' note
END
shift
zpty shell zsh -fi
zpty -w shell 'source ./setup.zsh; print READ""Y'
zpty -r shell seen '*READY*'
for line; do
	zpty -wn shell "$line"$'\C-t'
	zpty -r shell seen '*DONE*'
done
zpty -d shell
cat matches
