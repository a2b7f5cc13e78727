// RUN: lanewise-opt %s --lw-pack-contractions | FileCheck %s --implicit-check-not=lwk.nest

#data = affine_map<(m, n, k) -> (m, k)>
#weights = affine_map<(m, n, k) -> (n, k)>
#result = affine_map<(m, n) -> (m, n)>

module attributes {lwk.options = {dot_product = true}} {

// CHECK-LABEL: func @large_weights_end_in_a_narrow_panel(
//       CHECK:   tensor<2x256x16xf32>
//       CHECK:   lwk.nest [4, 2, 16]
//       CHECK:   tensor<256x8xf32>
//       CHECK:   lwk.nest [4, 8]
func.func @large_weights_end_in_a_narrow_panel(%x: memref<4x256xf32>, %y: memref<4x40xf32>) {
  %w = lwk.data dense<1.5> : tensor<40x256xf32> -> memref<40x256xf32>
  lwk.nest [4, 40] {
    %sum = lwk.reduce add over [256] : f32 {
      %a = lwk.load %x at #data : memref<4x256xf32> -> f32
      %b = lwk.load %w at #weights : memref<40x256xf32> -> f32
      %p = arith.mulf %a, %b fastmath<contract> : f32
      lwk.yield %p : f32
    }
    lwk.store %sum, %y at #result : memref<4x40xf32>
  }
  return
}

// CHECK-LABEL: func @small_weights_stay_in_one_piece(
//       CHECK:   tensor<128x40xf32>
//       CHECK:   lwk.nest [4, 40]
func.func @small_weights_stay_in_one_piece(%x: memref<4x128xf32>, %y: memref<4x40xf32>) {
  %w = lwk.data dense<1.5> : tensor<40x128xf32> -> memref<40x128xf32>
  lwk.nest [4, 40] {
    %sum = lwk.reduce add over [128] : f32 {
      %a = lwk.load %x at #data : memref<4x128xf32> -> f32
      %b = lwk.load %w at #weights : memref<40x128xf32> -> f32
      %p = arith.mulf %a, %b fastmath<contract> : f32
      lwk.yield %p : f32
    }
    lwk.store %sum, %y at #result : memref<4x40xf32>
  }
  return
}

// CHECK-LABEL: func @nibbles_share_a_byte(
//       CHECK:   tensor<2x64x1x16xi32>
//       CHECK:   lwk.nest [4, 2, 16]
//       CHECK:   %[[SUM:.+]] = lwk.reduce add over [64, 2]
//       CHECK:   arith.shrsi %[[SUM]], %c4
func.func @nibbles_share_a_byte(%x: memref<4x512xi8>, %y: memref<4x32xi32>) {
  %w = lwk.data dense<-8> : tensor<32x512xi8> -> memref<32x512xi8>
  lwk.nest [4, 32] {
    %sum = lwk.reduce add over [512] : i32 {
      %a = lwk.load %x at #data : memref<4x512xi8> -> i8
      %b = lwk.load %w at #weights : memref<32x512xi8> -> i8
      %c = arith.extsi %a : i8 to i32
      %d = arith.extsi %b : i8 to i32
      %p = arith.muli %c, %d : i32
      lwk.yield %p : i32
    }
    lwk.store %sum, %y at #result : memref<4x32xi32>
  }
  return
}

// CHECK-LABEL: func @five_bits_keep_their_byte(
//       CHECK:   lwk.nest [4, 2, 16]
//       CHECK:   lwk.reduce add over [128]
func.func @five_bits_keep_their_byte(%x: memref<4x512xi8>, %y: memref<4x32xi32>) {
  %w = lwk.data dense<-9> : tensor<32x512xi8> -> memref<32x512xi8>
  lwk.nest [4, 32] {
    %sum = lwk.reduce add over [512] : i32 {
      %a = lwk.load %x at #data : memref<4x512xi8> -> i8
      %b = lwk.load %w at #weights : memref<32x512xi8> -> i8
      %c = arith.extsi %a : i8 to i32
      %d = arith.extsi %b : i8 to i32
      %p = arith.muli %c, %d : i32
      lwk.yield %p : i32
    }
    lwk.store %sum, %y at #result : memref<4x32xi32>
  }
  return
}

// CHECK-LABEL: func @few_rows_dequantize_in_registers(
//       CHECK:   tensor<2x512x16xi8>
//       CHECK:   lwk.nest [15, 2, 16]
//       CHECK:   arith.sitofp
func.func @few_rows_dequantize_in_registers(%x: memref<15x512xf32>, %y: memref<15x32xf32>) {
  %scale = arith.constant 0.3 : f32
  %w = lwk.data dense<100> : tensor<32x512xi8> -> memref<32x512xi8>
  lwk.nest [15, 32] {
    %sum = lwk.reduce add over [512] : f32 {
      %a = lwk.load %x at #data : memref<15x512xf32> -> f32
      %b = lwk.load %w at #weights : memref<32x512xi8> -> i8
      %c = arith.sitofp %b : i8 to f32
      %d = arith.mulf %c, %scale : f32
      %p = arith.mulf %a, %d fastmath<contract> : f32
      lwk.yield %p : f32
    }
    lwk.store %sum, %y at #result : memref<15x32xf32>
  }
  return
}

// CHECK-LABEL: func @many_rows_dequantize_ahead(
//       CHECK:   tensor<2x512x16xi8>
//       CHECK:   memref.alloc() : memref<2x512x1x16xf32>
//       CHECK:   lwk.nest [2, 512, 16]
//       CHECK:   arith.sitofp
//       CHECK:   lwk.nest [16, 2, 16]
//   CHECK-NOT:   arith.sitofp
func.func @many_rows_dequantize_ahead(%x: memref<16x512xf32>, %y: memref<16x32xf32>) {
  %scale = arith.constant 0.3 : f32
  %w = lwk.data dense<100> : tensor<32x512xi8> -> memref<32x512xi8>
  lwk.nest [16, 32] {
    %sum = lwk.reduce add over [512] : f32 {
      %a = lwk.load %x at #data : memref<16x512xf32> -> f32
      %b = lwk.load %w at #weights : memref<32x512xi8> -> i8
      %c = arith.sitofp %b : i8 to f32
      %d = arith.mulf %c, %scale : f32
      %p = arith.mulf %a, %d fastmath<contract> : f32
      lwk.yield %p : f32
    }
    lwk.store %sum, %y at #result : memref<16x32xf32>
  }
  return
}

}
