; Which accesses may pass each other. In each function the first store waits for
; a division, so the access after it goes first if it is allowed to.
; RUN: lanewise-back-end cortex-a55 %s | FileCheck %s
; RUN: lanewise-back-end neoverse-n1 %s | FileCheck %s

; CHECK-LABEL: stores_to_one_buffer_keep_their_order:
;       CHECK:   str s{{[0-9]+}}, [x0]
;       CHECK:   str w2, [x0, x1]
define void @stores_to_one_buffer_keep_their_order(ptr noalias %p, i64 %i, i32 %soon, float %a, float %b) {
  %late = fdiv float %a, %b
  store float %late, ptr %p
  %q = getelementptr i8, ptr %p, i64 %i
  store i32 %soon, ptr %q
  ret void
}

; CHECK-LABEL: unless_the_function_allows_it:
;       CHECK:   str w2, [x0, x1]
;       CHECK:   str s{{[0-9]+}}, [x0]
define void @unless_the_function_allows_it(ptr noalias %p, i64 %i, i32 %soon, float %a, float %b) "lanewise-unordered-stores" {
  %late = fdiv float %a, %b
  store float %late, ptr %p
  %q = getelementptr i8, ptr %p, i64 %i
  store i32 %soon, ptr %q
  ret void
}

; CHECK-LABEL: which_does_not_cover_a_load:
;       CHECK:   str s
;       CHECK:   ldr w
define i32 @which_does_not_cover_a_load(ptr noalias %p, i64 %i, float %a, float %b) "lanewise-unordered-stores" {
  %late = fdiv float %a, %b
  store float %late, ptr %p
  %q = getelementptr i8, ptr %p, i64 %i
  %x = load i32, ptr %q
  %y = mul i32 %x, %x
  ret i32 %y
}

; CHECK-LABEL: nor_two_arguments_that_may_overlap:
;       CHECK:   str s{{[0-9]+}}, [x0]
;       CHECK:   str w2, [x1]
define void @nor_two_arguments_that_may_overlap(ptr %p, ptr %q, i32 %soon, float %a, float %b) "lanewise-unordered-stores" {
  %late = fdiv float %a, %b
  store float %late, ptr %p
  store i32 %soon, ptr %q
  ret void
}

; CHECK-LABEL: plain_arguments_may_overlap:
;       CHECK:   str s
;       CHECK:   ldr w
define i32 @plain_arguments_may_overlap(ptr %p, ptr %q, float %a, float %b) {
  %late = fdiv float %a, %b
  store float %late, ptr %p
  %x = load i32, ptr %q
  %y = mul i32 %x, %x
  ret i32 %y
}

; CHECK-LABEL: a_noalias_argument_is_apart:
;       CHECK:   ldr w
;       CHECK:   str s
define i32 @a_noalias_argument_is_apart(ptr noalias %p, ptr %q, float %a, float %b) {
  %late = fdiv float %a, %b
  store float %late, ptr %p
  %x = load i32, ptr %q
  %y = mul i32 %x, %x
  ret i32 %y
}

; CHECK-LABEL: so_are_other_offsets:
;       CHECK:   ldr w
;       CHECK:   str s
define i32 @so_are_other_offsets(ptr %p, float %a, float %b) {
  %late = fdiv float %a, %b
  store float %late, ptr %p
  %q = getelementptr i8, ptr %p, i64 64
  %x = load i32, ptr %q
  %y = mul i32 %x, %x
  ret i32 %y
}

; CHECK-LABEL: a_prefetch_orders_nothing:
;       CHECK:   prfm pldl1keep, [x0, #256]
;       CHECK:   str s{{[0-9]+}}, [x0]
define void @a_prefetch_orders_nothing(ptr %p, float %a, float %b) {
  %late = fdiv float %a, %b
  store float %late, ptr %p
  %q = getelementptr i8, ptr %p, i64 256
  call void @llvm.prefetch(ptr %q, i32 0, i32 3, i32 1)
  ret void
}

; CHECK-LABEL: nor_does_one_wait_for_another:
;       CHECK:   prfm pldl1keep, [x1]
;       CHECK:   prfm pldl2keep
define void @nor_does_one_wait_for_another(ptr %p, ptr %q) {
  %late = load ptr, ptr %p
  call void @llvm.prefetch(ptr %late, i32 0, i32 2, i32 1)
  call void @llvm.prefetch(ptr %q, i32 0, i32 3, i32 1)
  ret void
}

; CHECK-LABEL: an_inlined_kernel_keeps_its_liberty:
;       CHECK:   str w2, [x0, x1]
;       CHECK:   str s{{[0-9]+}}, [x0]
define void @an_inlined_kernel_keeps_its_liberty(ptr %p, i64 %i, i32 %soon, float %a, float %b) {
  call void @kernel(ptr %p, i64 %i, i32 %soon, float %a, float %b)
  ret void
}
define internal void @kernel(ptr %p, i64 %i, i32 %soon, float %a, float %b) "lanewise-unordered-stores" {
  %late = fdiv float %a, %b
  store float %late, ptr %p
  %q = getelementptr i8, ptr %p, i64 %i
  store i32 %soon, ptr %q
  ret void
}
