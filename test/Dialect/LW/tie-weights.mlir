// RUN: lanewise-opt %s --lw-tie-weights | FileCheck %s

!q = !quant.uniform<i8:f32, 0.5>

// CHECK-LABEL: func @equal_bytes(
//  CHECK-NEXT:   %[[KEPT:.+]] = lw.constant dense_resource<tall>
//  CHECK-NEXT:   %[[SAME:.+]] = lw.bitcast %[[KEPT]]
//  CHECK-NEXT:   return %[[KEPT]], %[[SAME]]
func.func @equal_bytes() -> (tensor<3x2xi8>, tensor<3x2x!q>) {
  %0 = lw.constant dense_resource<tall> : tensor<3x2xi8>
  %1 = lw.constant dense_resource<copy> : tensor<3x2xi8> -> tensor<3x2x!q>
  return %0, %1 : tensor<3x2xi8>, tensor<3x2x!q>
}

// CHECK-LABEL: func @the_one_with_more_rows_is_kept(
//  CHECK-NEXT:   %[[KEPT:.+]] = lw.constant dense_resource<tall>
//  CHECK-NEXT:   %[[WIDE:.+]] = lw.transpose %[[KEPT]] permutation = [1, 0]
//  CHECK-NEXT:   return %[[WIDE]], %[[KEPT]]
func.func @the_one_with_more_rows_is_kept() -> (tensor<2x3xi8>, tensor<3x2xi8>) {
  %0 = lw.constant dense_resource<wide> : tensor<2x3xi8>
  %1 = lw.constant dense_resource<tall> : tensor<3x2xi8>
  return %0, %1 : tensor<2x3xi8>, tensor<3x2xi8>
}

// CHECK-LABEL: func @last_byte_differs(
// CHECK-COUNT-3: lw.constant
//  CHECK-NEXT:   return
func.func @last_byte_differs() -> (tensor<3x2xi8>, tensor<3x2xi8>, tensor<2x3xi8>) {
  %0 = lw.constant dense_resource<tall> : tensor<3x2xi8>
  %1 = lw.constant dense_resource<other_tall> : tensor<3x2xi8>
  %2 = lw.constant dense_resource<other_wide> : tensor<2x3xi8>
  return %0, %1, %2 : tensor<3x2xi8>, tensor<3x2xi8>, tensor<2x3xi8>
}

{-#
  dialect_resources: {
    builtin: {
      tall: "0x08000000010203040506",
      copy: "0x08000000010203040506",
      wide: "0x08000000010305020406",
      other_tall: "0x08000000010203040507",
      other_wide: "0x08000000010305020408"
    }
  }
#-}
