// RUN: lanewise-opt %s --split-input-file --lw-to-linalg --lw-form-kernels --lw-fuse-kernels \
// RUN:   --lw-allow-in-place --lw-collapse-loops --cse --canonicalize --lw-run-in-strips \
// RUN:   --lw-share-kernels | FileCheck %s

// Strips of R rows need R + 2 between the windows. Padding to the sides adds none.
!t = tensor<1x400x64x16xf32>
// CHECK-LABEL: func @windows_carry_two_rows(
//       CHECK:   memref.alloc() : memref<400x64x16xf32>
//   CHECK-NOT:   memref.alloc() : memref<400x64x16xf32>
//       CHECK:   %[[ROWS:.+]] = memref.alloc() : memref<{{[0-9]+}}xf32>
//       CHECK:   scf.for
//       CHECK:     %[[WINDOW:.+]] = lwk.window %[[ROWS]]
//       CHECK:     lwk.nest [400, 64, 16] range {{.+}} along [0] about {{\[}}[[#STEP:]]]
//       CHECK:       lwk.store %{{.+}}, %[[WINDOW]]
//       CHECK:     lwk.nest [400, 64, 16] range {{.+}} along [0] about {{\[}}[[#STEP]]]
//       CHECK:       lwk.load %[[WINDOW]]
//       CHECK:     scf.if
//       CHECK:       lwk.part %[[ROWS]] from [[#mul(STEP,1024)]] : memref<[[#mul(STEP+2,1024)]]xf32> to memref<2048xf32>
//       CHECK:       lwk.part %[[ROWS]] from 0
//       CHECK:       lwk.nest [2048]
func.func @windows_carry_two_rows(%x: !t) -> !t {
  %a = lw.pool max %x window = [3, 3] pads = [1, 1, 1, 1] : (!t) -> !t
  %b = lw.pool max %a window = [3, 3] pads = [1, 1, 1, 1] : (!t) -> !t
  return %b : !t
}

// -----

// CHECK-LABEL: func @a_stride_doubles_the_writers_step(
//       CHECK:   lwk.nest [400, 64, 16] range {{.+}} about {{\[}}[[#STEP:]]]
//       CHECK:   lwk.nest [200, 32, 16] range {{.+}} about {{\[}}[[#div(STEP,2)]]]
//   CHECK-NOT:   scf.if
func.func @a_stride_doubles_the_writers_step(%x: tensor<1x400x64x16xf32>) -> tensor<1x200x32x16xf32> {
  %a = lw.pool max %x window = [3, 3] pads = [1, 1, 1, 1] : (tensor<1x400x64x16xf32>) -> tensor<1x400x64x16xf32>
  %b = lw.pool max %a window = [2, 2] strides = [2, 2] : (tensor<1x400x64x16xf32>) -> tensor<1x200x32x16xf32>
  return %b : tensor<1x200x32x16xf32>
}

// -----

// CHECK-LABEL: func @what_no_strip_outlives_is_allocated_inside(
//       CHECK:   scf.for
//       CHECK:     memref.alloc() : memref<1xf32>
//       CHECK:     memref.alloc() : memref<2048xf32>
//   CHECK-NOT:   scf.if
func.func @what_no_strip_outlives_is_allocated_inside(%x: tensor<2048x2048xf32>) -> tensor<2048x2048xf32> {
  %y = lw.softmax %x axis = -1 : (tensor<2048x2048xf32>) -> tensor<2048x2048xf32>
  return %y : tensor<2048x2048xf32>
}

// -----

!t = tensor<3x400x64x16xf32>
// CHECK-LABEL: func @each_image_of_a_batch_is_cut(
//       CHECK:   scf.for %[[IMAGE:.+]] = %{{.+}} to %c3
//       CHECK:     scf.for
//       CHECK:       lwk.nest [3, 400, 64, 16] range %[[IMAGE]], {{.+}} along [0, 1] about [1,
func.func @each_image_of_a_batch_is_cut(%x: !t) -> !t {
  %a = lw.pool max %x window = [3, 3] pads = [1, 1, 1, 1] : (!t) -> !t
  %b = lw.pool max %a window = [3, 3] pads = [1, 1, 1, 1] : (!t) -> !t
  return %b : !t
}

// -----

!t = tensor<1x400x64x16xf32>
// CHECK-LABEL: func @a_result_is_kept_whole(
//       CHECK:   scf.for
//   CHECK-NOT:   lwk.window
//       CHECK:   return
func.func @a_result_is_kept_whole(%x: !t) -> (!t, !t) {
  %a = lw.pool max %x window = [3, 3] pads = [1, 1, 1, 1] : (!t) -> !t
  %b = lw.pool max %a window = [1, 3] pads = [0, 1, 0, 1] : (!t) -> !t
  return %a, %b : !t, !t
}

// -----

!t = tensor<1x16x8x16xf32>
// CHECK-LABEL: func @what_fits_the_cache_stays_whole(
//   CHECK-NOT:   scf.for
func.func @what_fits_the_cache_stays_whole(%x: !t) -> !t {
  %a = lw.pool max %x window = [3, 3] pads = [1, 1, 1, 1] : (!t) -> !t
  %b = lw.pool max %a window = [3, 3] pads = [1, 1, 1, 1] : (!t) -> !t
  return %b : !t
}

// -----

!t = tensor<1x16x8x16xf32>
#tiny = #lwk.machine<memory = <levels = [<bytes = 4096, ways = 4>, <latency = 300, read = 200, write = 200>],
                               misses = 1, window = 1, streams = 1>>
// CHECK-LABEL: func @the_machine_decides_what_fits(
//       CHECK:   scf.for
func.func @the_machine_decides_what_fits(%x: !t) -> !t attributes {lwk.machine = #tiny} {
  %a = lw.pool max %x window = [1, 3] pads = [0, 1, 0, 1] : (!t) -> !t
  %b = lw.pool max %a window = [1, 3] pads = [0, 1, 0, 1] : (!t) -> !t
  return %b : !t
}

// -----

// CHECK-LABEL: func @a_reader_of_all_rows_ends_the_chain(
//   CHECK-NOT:   scf.for
func.func @a_reader_of_all_rows_ends_the_chain(%x: tensor<1x400x64x16xf32>) -> tensor<1x16xf32> {
  %a = lw.pool max %x window = [3, 3] pads = [1, 1, 1, 1] : (tensor<1x400x64x16xf32>) -> tensor<1x400x64x16xf32>
  %b = lw.reduce max %a axes = [1, 2] : (tensor<1x400x64x16xf32>) -> tensor<1x16xf32>
  return %b : tensor<1x16xf32>
}

// -----

// Each strip would read a megabyte of weights again, to save much less.
// CHECK-LABEL: func @heavy_weights_are_read_once(
//   CHECK-NOT:   scf.for
func.func @heavy_weights_are_read_once(%x: tensor<32x512xf32>, %w: tensor<512x512xf32>) -> tensor<32x512xf32> {
  %a = lw.matmul %x, %w : (tensor<32x512xf32>, tensor<512x512xf32>) -> tensor<32x512xf32>
  %b = lw.matmul %a, %w : (tensor<32x512xf32>, tensor<512x512xf32>) -> tensor<32x512xf32>
  return %b : tensor<32x512xf32>
}

// -----

// The result may lie on the input, whose last rows the next strip would need.
!t = tensor<1x400x64x16xf32>
module attributes {lwk.options = {in_place = true}} {
// CHECK-LABEL: func @a_result_in_place_waits_for_the_inputs_readers(
//  CHECK-SAME:   lwk.may_alias
//   CHECK-NOT:   scf.for
func.func @a_result_in_place_waits_for_the_inputs_readers(%x: !t) -> !t {
  %a = lw.pool max %x window = [3, 3] pads = [1, 1, 1, 1] : (!t) -> !t
  %b = lw.pool max %a window = [3, 3] pads = [1, 1, 1, 1] : (!t) -> !t
  return %b : !t
}
}

// -----

!t = tensor<1x400x64x16xf32>
module attributes {lwk.options = {fusion = false}} {
// CHECK-LABEL: func @without_fusion_nothing_is_cut(
//   CHECK-NOT:   scf.for
func.func @without_fusion_nothing_is_cut(%x: !t) -> !t {
  %a = lw.pool max %x window = [3, 3] pads = [1, 1, 1, 1] : (!t) -> !t
  %b = lw.pool max %a window = [3, 3] pads = [1, 1, 1, 1] : (!t) -> !t
  return %b : !t
}
}

// -----

!t = tensor<1x1080x1920x16xf32>
module attributes {lwk.options = {threads = true}} {
// CHECK-LABEL: func @threads_share_each_strip(
//       CHECK:   scf.for
//       CHECK:     %[[BEGIN:.+]], %[[END:.+]] = lwk.share
//       CHECK:     lwk.nest [1080, 1920, 16] range {{.*}}%[[BEGIN]], %[[END]] along
func.func @threads_share_each_strip(%x: !t) -> !t {
  %a = lw.pool max %x window = [3, 3] pads = [1, 1, 1, 1] : (!t) -> !t
  %b = lw.pool max %a window = [3, 3] pads = [1, 1, 1, 1] : (!t) -> !t
  return %b : !t
}
}

// -----

// A short strip of a transpose would use only a part of each line that it reads.
// CHECK-LABEL: func @a_strip_takes_whole_lines(
//       CHECK:   lwk.nest [2000, 2000] range {{.+}} about [{{32|64|128|256}}]
func.func @a_strip_takes_whole_lines(%x: tensor<2000x2000xf32>) -> tensor<2000xf32> {
  %a = lw.transpose %x permutation = [1, 0] : (tensor<2000x2000xf32>) -> tensor<2000x2000xf32>
  %b = lw.reduce max %a axes = [1] : (tensor<2000x2000xf32>) -> tensor<2000xf32>
  return %b : tensor<2000xf32>
}

// -----

!t = tensor<1x400x64x16xf32>
!both = tensor<1x400x128x16xf32>
// CHECK-LABEL: func @the_pieces_of_a_concatenation_share_a_window(
//       CHECK:   %[[WINDOW:.+]] = lwk.window
//       CHECK:   lwk.store %{{.+}}, %[[WINDOW]]
//       CHECK:   lwk.nest
//       CHECK:   lwk.store %{{.+}}, %[[WINDOW]]
//       CHECK:   lwk.nest
//       CHECK:   lwk.load %[[WINDOW]]
func.func @the_pieces_of_a_concatenation_share_a_window(%x: !t, %y: !t) -> !both {
  %a = lw.concat %x, %y axis = 2 : (!t, !t) -> !both
  %b = lw.pool max %a window = [3, 3] pads = [1, 1, 1, 1] : (!both) -> !both
  return %b : !both
}
