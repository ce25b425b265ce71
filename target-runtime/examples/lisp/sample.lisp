; Run `lisp --allow-tracing sample.lisp`, and look at the process wherever it waits.

(define (tree depth)
  (if (= depth 0)
      '()
      (cons (tree (- depth 1)) (tree (- depth 1)))))

(define (size node)
  (if node (+ 1 (+ (size (car node)) (size (cdr node)))) 0))

; The tree outlives the collections that counting it causes. See `promotions` and `sites`.
(define kept (tree 16))
(print (size kept))

; A port is closed by its finalizer, once nothing refers to it. See `finalizers`.
(define port (open "/proc/self/comm"))
(print (read-line port))

; This pair is followed from its birth to its death. See `trace`, with the number printed.
(define holder (cons (traced-cons 1 2) '()))
(collect)
(collect)

; `constant` runs inside the compiler, so here `threads` shows `scaled` as a jitting frame.
(define (scaled x)
  (* x (constant (begin (wait) (size (tree 3))))))
(define (report x)
  (print (scaled x)))
(report 6)

(define holder '())
(define port '())
(collect)
(wait)
