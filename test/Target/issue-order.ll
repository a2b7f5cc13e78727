; RUN: lanewise-back-end cortex-a55 %s | FileCheck %s --check-prefixes=CHECK,LITTLE
; RUN: lanewise-back-end neoverse-n1 %s | FileCheck %s --check-prefixes=CHECK,BIG

; CHECK-LABEL: later_work_fills_a_wait:
;       CHECK:   fmul
;  CHECK-NEXT:   fmul
;  CHECK-NEXT:   fadd
;  CHECK-NEXT:   fadd
define [2 x <4 x float>] @later_work_fills_a_wait(<4 x float> %a, <4 x float> %b, <4 x float> %c) {
  %a2 = fmul <4 x float> %a, %a
  %x = fadd <4 x float> %a2, %c
  %b2 = fmul <4 x float> %b, %b
  %y = fadd <4 x float> %b2, %c
  %one = insertvalue [2 x <4 x float>] poison, <4 x float> %x, 0
  %both = insertvalue [2 x <4 x float>] %one, <4 x float> %y, 1
  ret [2 x <4 x float>] %both
}

; CHECK-LABEL: only_big_cores_pair_accesses:
;         BIG:   ldp q
;         BIG:   stp q
;  LITTLE-NOT:   {{ldp|stp}}
;       CHECK:   ret
define void @only_big_cores_pair_accesses(ptr noalias %in, ptr noalias %out) {
  %a = load <4 x i32>, ptr %in
  %x = mul <4 x i32> %a, %a
  store <4 x i32> %x, ptr %out
  %in1 = getelementptr i8, ptr %in, i64 16
  %out1 = getelementptr i8, ptr %out, i64 16
  %b = load <4 x i32>, ptr %in1
  %y = mul <4 x i32> %b, %b
  store <4 x i32> %y, ptr %out1
  ret void
}

; The sum is not waited for, so the chain stays whole and nothing is put in it.
; LITTLE-LABEL: dot_products_forward_their_sum:
;       LITTLE:   sdot
;  LITTLE-NEXT:   sdot
;  LITTLE-NEXT:   sdot
;  LITTLE-NEXT:   eor
define [2 x <4 x i32>] @dot_products_forward_their_sum(<4 x i32> %sum, <4 x i32> %other, <16 x i8> %a, <16 x i8> %b, <4 x i32> %c) {
  %s1 = call <4 x i32> @llvm.aarch64.neon.sdot(<4 x i32> %sum, <16 x i8> %a, <16 x i8> %b)
  %s2 = call <4 x i32> @llvm.aarch64.neon.sdot(<4 x i32> %s1, <16 x i8> %a, <16 x i8> %a)
  %s3 = call <4 x i32> @llvm.aarch64.neon.sdot(<4 x i32> %s2, <16 x i8> %b, <16 x i8> %b)
  %x = xor <4 x i32> %other, %c
  %one = insertvalue [2 x <4 x i32>] poison, <4 x i32> %s3, 0
  %both = insertvalue [2 x <4 x i32>] %one, <4 x i32> %x, 1
  ret [2 x <4 x i32>] %both
}

; LITTLE-LABEL: float_sums_do_not:
;       LITTLE:   fmla
;  LITTLE-NEXT:   eor
;  LITTLE-NEXT:   fmla
define { <4 x float>, <4 x i32> } @float_sums_do_not(<4 x float> %sum, <4 x i32> %other, <4 x float> %a, <4 x float> %b, <4 x i32> %c) {
  %s1 = call <4 x float> @llvm.fma(<4 x float> %a, <4 x float> %b, <4 x float> %sum)
  %s2 = call <4 x float> @llvm.fma(<4 x float> %a, <4 x float> %a, <4 x float> %s1)
  %x = xor <4 x i32> %other, %c
  %one = insertvalue { <4 x float>, <4 x i32> } poison, <4 x float> %s2, 0
  %both = insertvalue { <4 x float>, <4 x i32> } %one, <4 x i32> %x, 1
  ret { <4 x float>, <4 x i32> } %both
}

; LITTLE-LABEL: scalars_issue_behind_wide_instructions:
;       LITTLE:   mul v
;  LITTLE-NEXT:   rbit x
;  LITTLE-NEXT:   mul v
;  LITTLE-NEXT:   clz x
define { <4 x i32>, <4 x i32>, i64, i64 } @scalars_issue_behind_wide_instructions(<4 x i32> %a, <4 x i32> %b, i64 %i, i64 %j) {
  %x = call i64 @llvm.bitreverse(i64 %i)
  %y = call i64 @llvm.ctlz(i64 %j, i1 false)
  %a2 = mul <4 x i32> %a, %a
  %b2 = mul <4 x i32> %b, %b
  %r0 = insertvalue { <4 x i32>, <4 x i32>, i64, i64 } poison, <4 x i32> %a2, 0
  %r1 = insertvalue { <4 x i32>, <4 x i32>, i64, i64 } %r0, <4 x i32> %b2, 1
  %r2 = insertvalue { <4 x i32>, <4 x i32>, i64, i64 } %r1, i64 %x, 2
  %r3 = insertvalue { <4 x i32>, <4 x i32>, i64, i64 } %r2, i64 %y, 3
  ret { <4 x i32>, <4 x i32>, i64, i64 } %r3
}

; A look-up in two registers has its result a cycle after it has ended.
; LITTLE-LABEL: a_look_up_is_slow:
;       LITTLE:   tbl
;  LITTLE-NEXT:   eor
;  LITTLE-NEXT:   add
define [2 x <16 x i8>] @a_look_up_is_slow(<16 x i8> %low, <16 x i8> %high, <16 x i8> %index, <16 x i8> %other) {
  %found = call <16 x i8> @llvm.aarch64.neon.tbl2(<16 x i8> %low, <16 x i8> %high, <16 x i8> %index)
  %sum = add <16 x i8> %found, %index
  %x = xor <16 x i8> %other, %index
  %one = insertvalue [2 x <16 x i8>] poison, <16 x i8> %sum, 0
  %both = insertvalue [2 x <16 x i8>] %one, <16 x i8> %x, 1
  ret [2 x <16 x i8>] %both
}

; The second load begins the longer chain, but waits its turn in the stream.
; LITTLE-LABEL: the_loads_of_one_pointer_keep_their_order:
;       LITTLE:   ldr q{{[0-9]+}}, [x0]
;       LITTLE:   ldr q{{[0-9]+}}, [x0, #256]
define <4 x float> @the_loads_of_one_pointer_keep_their_order(ptr %p) {
  %near = load volatile <4 x float>, ptr %p
  %q = getelementptr i8, ptr %p, i64 256
  %far = load volatile <4 x float>, ptr %q
  %square = fmul <4 x float> %far, %far
  %sum = fadd <4 x float> %square, %near
  ret <4 x float> %sum
}

; LITTLE-LABEL: a_loop_with_little_work_keeps_its_loads_whole:
;   LITTLE-NOT:   .d[1]
;       LITTLE:   ldr q
;   LITTLE-NOT:   .d[1]
;       LITTLE:   ret
define <4 x i32> @a_loop_with_little_work_keeps_its_loads_whole(ptr %start, ptr %end) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  %sum = phi <4 x i32> [ zeroinitializer, %entry ], [ %more, %loop ]
  %x = load <4 x i32>, ptr %p
  %more = add <4 x i32> %sum, %x
  %next = getelementptr i8, ptr %p, i64 16
  %done = icmp eq ptr %next, %end
  br i1 %done, label %exit, label %loop
exit:
  ret <4 x i32> %more
}
