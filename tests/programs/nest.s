# Three nested loops, a call and a block out of line. It is never run: tests/support/nest.py plays it.
	.text
	.globl	_start
	.type	leaf, @function
leaf:	test	$1, %dil
.Lodd_test:
	jne	.Lodd
	nop
.Leven_return:
	ret
.Lodd:	nop
.Lodd_return:
	ret
	.size	leaf, . - leaf

	.type	_start, @function
_start:	nop
.Louter:
	nop
.Lmiddle:
	nop
.Lcall:	call	leaf
.Lreturned:
	nop
.Linner:
	nop
.Lrare_test:
	je	.Lrare
	nop
.Lrejoin:
	nop
.Linner_latch:
	jne	.Linner
.Lmiddle_latch:
	jne	.Lmiddle
.Louter_latch:
	jmp	.Louter
.Lrare:	nop
.Lrare_end:
	jmp	.Lrejoin
	.size	_start, . - _start

	.data
	.quad	1
	.bss
	.balign	64
	.type	counters, @object
counters:
	.zero	16384
	.size	counters, . - counters
