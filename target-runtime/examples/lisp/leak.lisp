; A server with two leaks. Run `lisp --allow-tracing leak.lisp`, and when it waits try
; `pinspect --pid PID histogram`, then `why Order`, `why Session` and `print history`.

(define-record Customer id)
(define-record Order number customer)
(define-record Session token earlier)

; The first leak: every order stays in a global.
(define history '())
(define (handle number)
  (define history (cons (Order number (Customer (* number 10))) history))
  ; This symbol is no leak, since the symbol table is weak.
  (symbol number))

; The second: the coroutine passes each session on to the next, and never returns.
(define (greeter first)
  (greet '()))
(define (greet session)
  (greet (Session (yield session) session)))
(define greetings (spawn greeter))

(define served 0)
(while (< served 5000)
  (handle served)
  (if (< served 301) (resume greetings served) '())
  (define served (+ served 1)))

(collect)
(print (get (get (car history) 'customer) 'id))
(print (< (symbol-count) 100))
(wait)
