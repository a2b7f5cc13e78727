module {
  func.func @main(%arg0: tensor<2x4xf32> {lw.name = "a/b:0"}, %arg1: tensor<4xf32>, %arg2: tensor<4xf16>, %arg3: tensor<2x4xi8>, %arg4: tensor<2x4xi8>, %arg5: tensor<4xi32>, %arg6: tensor<4xi64>, %arg7: tensor<4xi16>, %arg8: tensor<4xui8>, %arg9: tensor<4xui16>, %arg10: tensor<4xui32>, %arg11: tensor<4xi1>, %arg12: tensor<2x4x!quant.uniform<i8:f32, 4.700000e-02:-3>>, %arg13: tensor<2x4x!quant.uniform<i8:f32, 3.100000e-02:5>>, %arg14: tensor<2x4x!quant.uniform<i16:f32, 2.44140625E-4>>, %arg15: tensor<1x3x3x2x!quant.uniform<u8:f32, 2.000000e-02:128>>, %arg16: tensor<1x4x4x2xf32>, %arg17: tensor<1x4x4x2x!quant.uniform<i8:f32, 4.700000e-02:-3>>, %arg18: tensor<?x4xf32>, %arg19: tensor<4xf32>, %arg20: tensor<4xf32>) -> (tensor<2x4xf32> {lw.name = "sum"}, tensor<2x4x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<2x4x!quant.uniform<i16:f32, 4.8828125E-4>>, tensor<?x4xf32>, tensor<2x4xi8>, tensor<2x4xi8>, tensor<4xi8>, tensor<2x4xi8>, tensor<2x4xi8>, tensor<4xi8>, tensor<2x4xi8>, tensor<2x4xi8>, tensor<4xi8>, tensor<2x4x!quant.uniform<i16:f32, 4.8828125E-4>>, tensor<2x4x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<4xf16>, tensor<4xi1>, tensor<2x4xi8>, tensor<4xui32>, tensor<4xui16>, tensor<2x4xi1>, tensor<2x4xi1>, tensor<2x4xi1>, tensor<2x4xi1>, tensor<2x4xi1>, tensor<2x4xi1>, tensor<2x4xf32>, tensor<2x4xi8>, tensor<4xi64>, tensor<2x4xi8>, tensor<2x4xf32>, tensor<2x4xf32>, tensor<4xi32>, tensor<2x4xf32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<2x4x!quant.uniform<i8:f32, 3.906250e-03:-128>>, tensor<4xf32>, tensor<4xf32>, tensor<2x4xf32>, tensor<2x4xi8>, tensor<2x4x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<4xf32>, tensor<2x4x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<2x4x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<2x4xui8>, tensor<4xi8>, tensor<4xi32>, tensor<4xf16>, tensor<4xi8>, tensor<4xi8>, tensor<4x!quant.uniform<i16:f32, 2.44140625E-4>>, tensor<4xi16>, tensor<4x!quant.uniform<i16:f32, 2.44140625E-4>>, tensor<4xi16>, tensor<4x!quant.uniform<i16:f32, 2.44140625E-4>>, tensor<4xi16>, tensor<4x!quant.uniform<i16:f32, 2.44140625E-4>>, tensor<2x4xf32>, tensor<2x4x!quant.uniform<u16:f32, 1.000000e-03:32768>>, tensor<4xi16>, tensor<2x4xi8>, tensor<2x4xi8>, tensor<4xi32>, tensor<3x4xf32>, tensor<2x8xi8>, tensor<2x2x4x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<4x1x2xf32>, tensor<1x2x4x4x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<2x2x3xf32>, tensor<2x3xf32>, tensor<2xi8>, tensor<2xi8>, tensor<5xf32>, tensor<7xf32>, tensor<7xf32>, tensor<7xf32>, tensor<7xf32>, tensor<7xf32>, tensor<1x2xf32>, tensor<2x2xf32>, tensor<0xf32>, tensor<1x2x4x2x!quant.uniform<u8:f32, 2.000000e-02:128>>, tensor<1x2x4x2x!quant.uniform<u8:f32, 2.000000e-02:128>>, tensor<1x2x4x2x!quant.uniform<u8:f32, 2.000000e-02:128>>, tensor<2xi32>, tensor<i64>, tensor<i64>, tensor<2x4xf32>, tensor<2x4xf32>, tensor<2x4xf32>, tensor<2x4x!quant.uniform<i8:f32, 3.906250e-03:-128>>, tensor<1x2x2x2x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<1x2x2x2x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<1x2x2x2xf32>, tensor<1x2x1x2xf32>, tensor<1x4x2x1xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<1x2x!quant.uniform<i8:f32, 3.100000e-02:5>>, tensor<1x2x2x2xf32>, tensor<1x4x3x2xf32>, tensor<1x2x2x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<1x2x3x2xf32>, tensor<1x4x5x2xf32>, tensor<1x2x2x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<2x2xf32>, tensor<4x2xi8>, tensor<2x2xi32>, tensor<2x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<2x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<2x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<2x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<2x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<2x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<1x1x1x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<1x1x1x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<1x1x1x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<1x1x1x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<1x1x1x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<1x1x1x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<1x1x1x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<1x1x1x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<1x1x1x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<1x1x1x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>) {
    %0 = lw.constant dense<1.500000e+00> : tensor<f32>
    %1 = lw.constant dense<[0, 1, 3, 40]> : tensor<4xi32>
    %2 = lw.constant dense<[[3, 0, -1], [1, 1, 9]]> : tensor<2x3xi32>
    %3 = lw.constant dense<[[1, 2], [0, -1]]> : tensor<2x2xi64>
    %4 = lw.constant dense<[[3], [1]]> : tensor<2x1xi32>
    %5 = lw.constant dense<[true, false, false, true]> : tensor<4xi1>
    %6 = lw.constant dense_resource<blob> : tensor<4xf32>
    %7 = lw.constant dense<"0x71202F65144655B98ECCC85F6981FF52A14C9EF751CDD7C738C17DF1FA01150D027E4E4A331FD77DF7B758A95B1C9D8BF189A40378F74E6A5221F003C4FFE1BF7E8398B1783161B338DEFD801E5429A708C47761AF02705835238A3DF997BE0A3A011C5F2FDC24199B8F29E319D2B9A6E150E6E1137AE417F01AF2230C2D74A60FF0DBBD8DE75398E77773B7812B83CCFF5F972908A15858FB711B677511C7A510B1406DBE0D8CAEE062782415118FE07BE9B6BD3689786011F7420CFAD2F2408E8638DF4D87689FEA779B283AED9406EE5F2ED88E17C72F5DDA670407434A687FA6E96ECE8113403E4F24A358EB585078835D20FC4B73039639BBB9B1B268DC"> : tensor<256xi8>
    %8 = lw.constant dense<"0x00007601ED026404DB055107C7083D0AB30B270D9C0E10108311F5126714D8154817B718251A921BFE1C681ED21F3A21A12207246B25CD262E288E29EC2A482CA22DFB2E5130A631F83249349835E4362E387639BC3AFF3B403D7F3EBB3FF4402B425F439044BF45EB4614483A495E4A7E4B9B4CB64DCD4EE14FF150FF51095310541455145611570A580059F259E05ACB5BB35C965D765E525F2A60FF60CF619C6264632964EA64A6655F661367C46770681869BC695B6AF66A8D6B206CAF6C396DBE6D406EBD6E356FA96F19708470EA704C71AA7103725772A772F27239737B73B873F173257455748074A674C774E474FD7410751F7529752E752F752B75237515750375ED74D174B1748D74637435740374CC7390734F730A73C07272721F72C7716B710B71A6703C70CE6F5C6FE56E696EE96D656DDC6C4F6CBE6B286B8E6AF0694E69A768FC674D679A66E36528656864A563DE62126243617060995FBE5EE05DFD5C175C2E5B405A4F595B586357675668556654605357524A513A50274F114EF84CDC4BBC4A9A4975484D472246F444C34390425A412140E63EA93D693C263BE1399A3850370536B73467331532C1306B2F132EB92C5E2B012AA2284127DF257B241623B0214820DF1E751D091C9C1A2F19C0175016E0146E13FC118910160FA10D2D0CB70A4209CC075506DF046803F1017A0004FF8DFD16FCA0FA29F9B3F73DF6C8F453F3DEF16AF0F7EE84ED12ECA1EA31E9C1E753E6E6E479E30EE2A4E03CDFD4DD6EDC0ADBA7D945D8E5D687D52AD4CFD276D11FD0CACE76CD25CCD6CA89C93EC8F5C6AEC56AC429C3E9C1ADC072BF3BBE06BDD3BBA4BA77B94DB826B701B6E0B4C2B3A7B28EB179B068AF59AE4EAD46AC41AB40AA42A947A850A75DA66DA581A499A3B4A2D3A1F6A01CA0479F759EA79DDD9C179C559B979ADD9927997698C8971F977A96D9953C95A4940F948093F4926D92EA916C91F2907C900B909F8F378FD38E748E1A8EC48D738D268DDE8C9A8C5B8C218CEB8BBA8B8E8B668B438B258B0B8BF68AE58ADA8AD38AD18AD38ADA8AE68AF68A0B8B258B448B678B8F8BBB8BEC8B228C5C8C9B8CDF8C278D748DC58D1B8E768ED58E398FA18F0D907E90F4906E91EC916F92F69282931294A6943F95DC957D962297CB9779982B99E0999A9A589B1B9CE19CAB9D789E4A9F20A0FAA0D7A1B8A29DA385A472A561A655A74CA846A944AA45AB4AAC52AD5EAE6CAF7EB093B1ACB2C7B3E5B407B62BB752B87CB9A9BAD9BB0BBD40BE78BFB2C0EFC12EC370C4B4C5FBC643C88EC9DCCA2BCC7CCDD0CE25D07CD1D5D230D48DD5EBD64BD8ADD910DB75DCDBDD42DFABE015E280E3ECE45AE6C8E737E9A8EA19EC8BEDFDEE71F0E5F159F3CEF444F6BAF730F9A6FA1DFC94FD0BFF8100F8016F03E6045C06D2074809BE0A330CA80D"> : tensor<513xi16>
    %9 = lw.constant dense<[[[[-1.750000e+00, -1.250000e+00], [-5.000000e-01, -7.500000e-01]], [[-7.500000e-01, 2.000000e+00], [1.500000e+00, 2.500000e-01]]], [[[2.000000e+00, -7.500000e-01], [-1.500000e+00, -1.000000e+00]], [[-1.750000e+00, 2.000000e+00], [-1.250000e+00, -2.500000e-01]]]]> : tensor<2x2x2x2xf32>
    %10 = lw.constant dense<[5.000000e-01, -1.250000e+00]> : tensor<2xf32>
    %11 = lw.constant dense<[[[[-76], [123]], [[-87], [4]]], [[[115], [5]], [[102], [101]]]]> : tensor<2x2x2x1xi8> -> tensor<2x2x2x1x!quant.uniform<i8:f32:0, {1.000000e-02,2.000000e-02}>>
    %12 = lw.constant dense<[[68, 62, 20, 21], [84, -19, 114, 96]]> : tensor<2x4xi8> -> tensor<2x4x!quant.uniform<i8:f32:0, {1.000000e-02,2.000000e-02}>>
    %13 = lw.constant dense<[100, -70]> : tensor<2xi32> -> tensor<2x!quant.uniform<i32:f32, 1.000000e-03>>
    %14 = lw.constant dense<[[[[-5.000000e-01], [-5.000000e-01]]], [[[1.000000e+00], [1.750000e+00]]], [[[-1.750000e+00], [-1.750000e+00]]], [[[-1.000000e+00], [-2.500000e-01]]]]> : tensor<4x1x2x1xf32>
    %15 = lw.add %arg0, %arg1 : (tensor<2x4xf32>, tensor<4xf32>) -> tensor<2x4xf32>
    %16 = lw.add %arg12, %arg13 : (tensor<2x4x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<2x4x!quant.uniform<i8:f32, 3.100000e-02:5>>) -> tensor<2x4x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>
    %17 = lw.add %arg14, %arg14 power_of_two : (tensor<2x4x!quant.uniform<i16:f32, 2.44140625E-4>>, tensor<2x4x!quant.uniform<i16:f32, 2.44140625E-4>>) -> tensor<2x4x!quant.uniform<i16:f32, 4.8828125E-4>>
    %18 = lw.add %arg18, %6 : (tensor<?x4xf32>, tensor<4xf32>) -> tensor<?x4xf32>
    %19 = lw.add %arg3, %arg4 : (tensor<2x4xi8>, tensor<2x4xi8>) -> tensor<2x4xi8>
    %20 = lw.add %arg3, %arg4 overflow = wrap : (tensor<2x4xi8>, tensor<2x4xi8>) -> tensor<2x4xi8>
    %21 = lw.add %arg7, %arg8 : (tensor<4xi16>, tensor<4xui8>) -> tensor<4xi8>
    %22 = lw.sub %arg3, %arg4 : (tensor<2x4xi8>, tensor<2x4xi8>) -> tensor<2x4xi8>
    %23 = lw.sub %arg3, %arg4 overflow = wrap : (tensor<2x4xi8>, tensor<2x4xi8>) -> tensor<2x4xi8>
    %24 = lw.sub %arg7, %arg8 : (tensor<4xi16>, tensor<4xui8>) -> tensor<4xi8>
    %25 = lw.mul %arg3, %arg4 : (tensor<2x4xi8>, tensor<2x4xi8>) -> tensor<2x4xi8>
    %26 = lw.mul %arg3, %arg4 overflow = wrap : (tensor<2x4xi8>, tensor<2x4xi8>) -> tensor<2x4xi8>
    %27 = lw.mul %arg7, %arg8 : (tensor<4xi16>, tensor<4xui8>) -> tensor<4xi8>
    %28 = lw.sub %arg14, %arg14 power_of_two : (tensor<2x4x!quant.uniform<i16:f32, 2.44140625E-4>>, tensor<2x4x!quant.uniform<i16:f32, 2.44140625E-4>>) -> tensor<2x4x!quant.uniform<i16:f32, 4.8828125E-4>>
    %29 = lw.mul %arg12, %arg13 : (tensor<2x4x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<2x4x!quant.uniform<i8:f32, 3.100000e-02:5>>) -> tensor<2x4x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>
    %30 = lw.mul %arg2, %arg2 : (tensor<4xf16>, tensor<4xf16>) -> tensor<4xf16>
    %31 = lw.and %arg11, %5 : (tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>
    %32 = lw.or %arg3, %arg4 : (tensor<2x4xi8>, tensor<2x4xi8>) -> tensor<2x4xi8>
    %33 = lw.xor %arg10, %arg10 : (tensor<4xui32>, tensor<4xui32>) -> tensor<4xui32>
    %34 = lw.not %arg9 : (tensor<4xui16>) -> tensor<4xui16>
    %35 = lw.compare eq %arg3, %arg4 : (tensor<2x4xi8>, tensor<2x4xi8>) -> tensor<2x4xi1>
    %36 = lw.compare ne %arg3, %arg4 : (tensor<2x4xi8>, tensor<2x4xi8>) -> tensor<2x4xi1>
    %37 = lw.compare lt %arg3, %arg4 : (tensor<2x4xi8>, tensor<2x4xi8>) -> tensor<2x4xi1>
    %38 = lw.compare le %arg3, %arg4 : (tensor<2x4xi8>, tensor<2x4xi8>) -> tensor<2x4xi1>
    %39 = lw.compare gt %arg3, %arg4 : (tensor<2x4xi8>, tensor<2x4xi8>) -> tensor<2x4xi1>
    %40 = lw.compare ge %arg3, %arg4 : (tensor<2x4xi8>, tensor<2x4xi8>) -> tensor<2x4xi1>
    %41 = lw.div %arg0, %arg1 : (tensor<2x4xf32>, tensor<4xf32>) -> tensor<2x4xf32>
    %42 = lw.floor_div %arg3, %arg4 : (tensor<2x4xi8>, tensor<2x4xi8>) -> tensor<2x4xi8>
    %43 = lw.max %arg6, %arg6 : (tensor<4xi64>, tensor<4xi64>) -> tensor<4xi64>
    %44 = lw.max %arg3, %arg4 : (tensor<2x4xi8>, tensor<2x4xi8>) -> tensor<2x4xi8>
    %45 = lw.min %arg0, %arg1 : (tensor<2x4xf32>, tensor<4xf32>) -> tensor<2x4xf32>
    %46 = lw.prelu %arg0, %arg1 : (tensor<2x4xf32>, tensor<4xf32>) -> tensor<2x4xf32>
    %47 = lw.pow %arg5, %1 : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
    %48 = lw.select %arg11, %arg0, %arg1 : (tensor<4xi1>, tensor<2x4xf32>, tensor<4xf32>) -> tensor<2x4xf32>
    %49 = lw.shift_left %arg5, %1 : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
    %50 = lw.shift_right %arg5, %1 : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
    %51 = lw.shift_right %arg5, %1 round : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
    %52 = lw.squared_difference %arg0, %arg1 : (tensor<2x4xf32>, tensor<4xf32>) -> tensor<2x4xf32>
    %53 = lw.abs %arg1 : (tensor<4xf32>) -> tensor<4xf32>
    %54 = lw.ceil %arg1 : (tensor<4xf32>) -> tensor<4xf32>
    %55 = lw.floor %arg1 : (tensor<4xf32>) -> tensor<4xf32>
    %56 = lw.round %arg1 : (tensor<4xf32>) -> tensor<4xf32>
    %57 = lw.neg %arg1 : (tensor<4xf32>) -> tensor<4xf32>
    %58 = lw.reciprocal %arg1 : (tensor<4xf32>) -> tensor<4xf32>
    %59 = lw.cos %arg1 : (tensor<4xf32>) -> tensor<4xf32>
    %60 = lw.sin %arg1 : (tensor<4xf32>) -> tensor<4xf32>
    %61 = lw.erf %arg1 : (tensor<4xf32>) -> tensor<4xf32>
    %62 = lw.exp %arg1 : (tensor<4xf32>) -> tensor<4xf32>
    %63 = lw.tanh %arg1 : (tensor<4xf32>) -> tensor<4xf32>
    %64 = lw.sigmoid %arg1 : (tensor<4xf32>) -> tensor<4xf32>
    %65 = lw.hard_swish %arg1 : (tensor<4xf32>) -> tensor<4xf32>
    %66 = lw.elu %arg1 : (tensor<4xf32>) -> tensor<4xf32>
    %67 = lw.gelu %arg1 : (tensor<4xf32>) -> tensor<4xf32>
    %68 = lw.log %53 : (tensor<4xf32>) -> tensor<4xf32>
    %69 = lw.sqrt %53 : (tensor<4xf32>) -> tensor<4xf32>
    %70 = lw.rsqrt %53 : (tensor<4xf32>) -> tensor<4xf32>
    %71 = lw.sigmoid %arg12 : (tensor<2x4x!quant.uniform<i8:f32, 4.700000e-02:-3>>) -> tensor<2x4x!quant.uniform<i8:f32, 3.906250e-03:-128>>
    %72 = lw.elu %arg1 alpha = 2.500000e-01 : (tensor<4xf32>) -> tensor<4xf32>
    %73 = lw.gelu %arg1 approximate : (tensor<4xf32>) -> tensor<4xf32>
    %74 = lw.clamp %arg0 min = -1.000000e+00 max = 5.000000e-01 : (tensor<2x4xf32>) -> tensor<2x4xf32>
    %75 = lw.clamp %arg3 min = 0.000000e+00 : (tensor<2x4xi8>) -> tensor<2x4xi8>
    %76 = lw.clamp %arg12 max = 2.000000e+00 : (tensor<2x4x!quant.uniform<i8:f32, 4.700000e-02:-3>>) -> tensor<2x4x!quant.uniform<i8:f32, 4.700000e-02:-3>>
    %77 = lw.leaky_relu %arg1 alpha = 1.250000e-01 : (tensor<4xf32>) -> tensor<4xf32>
    %78 = lw.leaky_relu %arg12 alpha = -5.000000e-01 : (tensor<2x4x!quant.uniform<i8:f32, 4.700000e-02:-3>>) -> tensor<2x4x!quant.uniform<i8:f32, 4.700000e-02:-3>>
    %79 = lw.leaky_relu %arg12 alpha = -5.000000e-01 negate_last : (tensor<2x4x!quant.uniform<i8:f32, 4.700000e-02:-3>>) -> tensor<2x4x!quant.uniform<i8:f32, 4.700000e-02:-3>>
    %80 = lw.bitcast %arg3 : (tensor<2x4xi8>) -> tensor<2x4xui8>
    %81 = lw.cast %arg5 : (tensor<4xi32>) -> tensor<4xi8>
    %82 = lw.cast %arg1 : (tensor<4xf32>) -> tensor<4xi32>
    %83 = lw.cast %arg1 : (tensor<4xf32>) -> tensor<4xf16>
    %84 = lw.cast %arg5 : (tensor<4xi32>) -> tensor<4xi8>
    %85 = lw.cast %arg5 overflow = wrap : (tensor<4xi32>) -> tensor<4xi8>
    %86 = lw.quantize %arg20 : (tensor<4xf32>) -> tensor<4x!quant.uniform<i16:f32, 2.44140625E-4>>
    %87 = lw.cast %arg19 rounding = ties_away : (tensor<4xf32>) -> tensor<4xi16>
    %88 = lw.quantize %arg20 : (tensor<4xf32>) -> tensor<4x!quant.uniform<i16:f32, 2.44140625E-4>>
    %89 = lw.cast %arg19 rounding = ties_to_even : (tensor<4xf32>) -> tensor<4xi16>
    %90 = lw.quantize %arg20 rounding = ties_to_even : (tensor<4xf32>) -> tensor<4x!quant.uniform<i16:f32, 2.44140625E-4>>
    %91 = lw.cast %arg19 : (tensor<4xf32>) -> tensor<4xi16>
    %92 = lw.quantize %arg20 rounding = toward_zero : (tensor<4xf32>) -> tensor<4x!quant.uniform<i16:f32, 2.44140625E-4>>
    %93 = lw.dequantize %arg12 : (tensor<2x4x!quant.uniform<i8:f32, 4.700000e-02:-3>>) -> tensor<2x4xf32>
    %94 = lw.requantize %arg14 : (tensor<2x4x!quant.uniform<i16:f32, 2.44140625E-4>>) -> tensor<2x4x!quant.uniform<u16:f32, 1.000000e-03:32768>>
    %95 = lw.rescale %arg5 multipliers = [1518500250] shifts = [35] : (tensor<4xi32>) -> tensor<4xi16>
    %96 = lw.rescale %arg3 multipliers = [1073741824, 1200000000, 1500000000, 2000000000] shifts = [30, 31, 32, 33] input_zero_point = 3 output_zero_point = -7 double_round : (tensor<2x4xi8>) -> tensor<2x4xi8>
    %97 = lw.table %arg3, %7 : (tensor<2x4xi8>, tensor<256xi8>) -> tensor<2x4xi8>
    %98 = lw.table %arg7, %8 : (tensor<4xi16>, tensor<513xi16>) -> tensor<4xi32>
    %99 = lw.broadcast %arg1 : (tensor<4xf32>) -> tensor<3x4xf32>
    %100 = lw.concat %arg3, %arg4 axis = -1 : (tensor<2x4xi8>, tensor<2x4xi8>) -> tensor<2x8xi8>
    %101 = lw.stack %arg12, %arg13 axis = 1 : (tensor<2x4x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<2x4x!quant.uniform<i8:f32, 3.100000e-02:5>>) -> tensor<2x2x4x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>
    %102 = lw.reshape %arg0 : (tensor<2x4xf32>) -> tensor<4x1x2xf32>
    %103 = lw.transpose %arg17 permutation = [0, 3, 1, 2] : (tensor<1x4x4x2x!quant.uniform<i8:f32, 4.700000e-02:-3>>) -> tensor<1x2x4x4x!quant.uniform<i8:f32, 4.700000e-02:-3>>
    %104 = lw.gather %arg0, %2 axis = 1 : (tensor<2x4xf32>, tensor<2x3xi32>) -> tensor<2x2x3xf32>
    %105 = lw.gather %arg0, %2 axis = 1 batch_dims = 1 : (tensor<2x4xf32>, tensor<2x3xi32>) -> tensor<2x3xf32>
    %106 = lw.gather_nd %arg3, %3 : (tensor<2x4xi8>, tensor<2x2xi64>) -> tensor<2xi8>
    %107 = lw.gather_nd %arg3, %4 batch_dims = 1 : (tensor<2x4xi8>, tensor<2x1xi32>) -> tensor<2xi8>
    %108 = lw.pad %arg1 pads = [2, -1] : (tensor<4xf32>) -> tensor<5xf32>
    %109 = lw.pad %arg1, %0 pads = [2, 1] : (tensor<4xf32>, tensor<f32>) -> tensor<7xf32>
    %110 = lw.pad %arg1 pads = [2, 1] mode = reflect : (tensor<4xf32>) -> tensor<7xf32>
    %111 = lw.pad %arg1 pads = [2, 1] mode = symmetric : (tensor<4xf32>) -> tensor<7xf32>
    %112 = lw.pad %arg1 pads = [2, 1] mode = edge : (tensor<4xf32>) -> tensor<7xf32>
    %113 = lw.pad %arg1 pads = [2, 1] mode = wrap : (tensor<4xf32>) -> tensor<7xf32>
    %114 = lw.slice %arg0 starts = [1, 1] sizes = [1, 2] : (tensor<2x4xf32>) -> tensor<1x2xf32>
    %115 = lw.slice %arg0 starts = [0, 3] sizes = [2, 2] strides = [1, -2] : (tensor<2x4xf32>) -> tensor<2x2xf32>
    %116 = lw.slice %arg1 starts = [0] sizes = [0] : (tensor<4xf32>) -> tensor<0xf32>
    %117 = lw.resize nearest %arg15 : (tensor<1x3x3x2x!quant.uniform<u8:f32, 2.000000e-02:128>>) -> tensor<1x2x4x2x!quant.uniform<u8:f32, 2.000000e-02:128>>
    %118 = lw.resize nearest %arg15 align_corners : (tensor<1x3x3x2x!quant.uniform<u8:f32, 2.000000e-02:128>>) -> tensor<1x2x4x2x!quant.uniform<u8:f32, 2.000000e-02:128>>
    %119 = lw.resize bilinear %arg15 half_pixel : (tensor<1x3x3x2x!quant.uniform<u8:f32, 2.000000e-02:128>>) -> tensor<1x2x4x2x!quant.uniform<u8:f32, 2.000000e-02:128>>
    %120 = lw.arg_reduce min %arg0 axis = 1 : (tensor<2x4xf32>) -> tensor<2xi32>
    %121 = lw.arg_reduce max %arg11 axis = 0 : (tensor<4xi1>) -> tensor<i64>
    %122 = lw.arg_reduce max %arg11 axis = 0 last : (tensor<4xi1>) -> tensor<i64>
    %123 = lw.l2_normalize %arg0 axis = 1 : (tensor<2x4xf32>) -> tensor<2x4xf32>
    %124 = lw.l2_normalize %arg0 axis = 0 epsilon = 4.000000e+00 : (tensor<2x4xf32>) -> tensor<2x4xf32>
    %125 = lw.softmax %arg0 axis = -1 : (tensor<2x4xf32>) -> tensor<2x4xf32>
    %126 = lw.softmax %arg12 axis = 1 beta = 5.000000e-01 : (tensor<2x4x!quant.uniform<i8:f32, 4.700000e-02:-3>>) -> tensor<2x4x!quant.uniform<i8:f32, 3.906250e-03:-128>>
    %127 = lw.pool max %arg17 window = [2, 2] strides = [2, 2] : (tensor<1x4x4x2x!quant.uniform<i8:f32, 4.700000e-02:-3>>) -> tensor<1x2x2x2x!quant.uniform<i8:f32, 4.700000e-02:-3>>
    %128 = lw.pool average %arg17 window = [3, 3] strides = [2, 2] pads = [1, 1, 0, 0] : (tensor<1x4x4x2x!quant.uniform<i8:f32, 4.700000e-02:-3>>) -> tensor<1x2x2x2x!quant.uniform<i8:f32, 4.700000e-02:-3>>
    %129 = lw.pool average %arg16 window = [3, 3] strides = [2, 2] pads = [1, 1, 0, 0] count_padding : (tensor<1x4x4x2xf32>) -> tensor<1x2x2x2xf32>
    %130 = lw.pool l2 %arg16 window = [2, 2] dilations = [2, 3] : (tensor<1x4x4x2xf32>) -> tensor<1x2x1x2xf32>
    %131 = lw.pool sum %arg16 window = [3, 2] strides = [2, 1] layout = channels_first rounding = ceil : (tensor<1x4x4x2xf32>) -> tensor<1x4x2x1xf32>
    %132 = lw.reduce sum %arg0 axes = [1] : (tensor<2x4xf32>) -> tensor<2xf32>
    %133 = lw.reduce mean %arg0 axes = [1] : (tensor<2x4xf32>) -> tensor<2xf32>
    %134 = lw.reduce min %arg0 axes = [1] : (tensor<2x4xf32>) -> tensor<2xf32>
    %135 = lw.reduce max %arg0 axes = [1] : (tensor<2x4xf32>) -> tensor<2xf32>
    %136 = lw.reduce product %arg0 axes = [1] : (tensor<2x4xf32>) -> tensor<2xf32>
    %137 = lw.reduce mean %arg17 axes = [1, 2] : (tensor<1x4x4x2x!quant.uniform<i8:f32, 4.700000e-02:-3>>) -> tensor<1x2x!quant.uniform<i8:f32, 3.100000e-02:5>>
    %138 = lw.conv %arg16, %9, %10 strides = [2, 1] dilations = [1, 2] pads = [1, 0, 0, 0] : (tensor<1x4x4x2xf32>, tensor<2x2x2x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
    %139 = lw.conv %arg16, %14 groups = 4 layout = channels_first : (tensor<1x4x4x2xf32>, tensor<4x1x2x1xf32>) -> tensor<1x4x3x2xf32>
    %140 = lw.conv %arg17, %11, %13 strides = [2, 2] groups = 2 scaling = fixed_point_f32 : (tensor<1x4x4x2x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<2x2x2x1x!quant.uniform<i8:f32:0, {1.000000e-02,2.000000e-02}>>, tensor<2x!quant.uniform<i32:f32, 1.000000e-03>>) -> tensor<1x2x2x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>
    %141 = lw.conv_transpose %arg16, %9, %10 strides = [2, 1] dilations = [1, 2] pads = [3, 1, 3, 2] : (tensor<1x4x4x2xf32>, tensor<2x2x2x2xf32>, tensor<2xf32>) -> tensor<1x2x3x2xf32>
    %142 = lw.conv_transpose %arg16, %14 groups = 4 layout = channels_first : (tensor<1x4x4x2xf32>, tensor<4x1x2x1xf32>) -> tensor<1x4x5x2xf32>
    %143 = lw.conv_transpose %arg17, %11 pads = [1, 1, 2, 2] groups = 2 scaling = float32 : (tensor<1x4x4x2x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<2x2x2x1x!quant.uniform<i8:f32:0, {1.000000e-02,2.000000e-02}>>) -> tensor<1x2x2x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>
    %144 = lw.matmul %arg0, %arg0, %10 transpose_rhs : (tensor<2x4xf32>, tensor<2x4xf32>, tensor<2xf32>) -> tensor<2x2xf32>
    %145 = lw.transpose %arg4 permutation = [1, 0] : (tensor<2x4xi8>) -> tensor<4x2xi8>
    %146 = lw.matmul %arg3, %145 : (tensor<2x4xi8>, tensor<4x2xi8>) -> tensor<2x2xi32>
    %147 = lw.matmul %arg12, %12, %13 transpose_rhs : (tensor<2x4x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<2x4x!quant.uniform<i8:f32:0, {1.000000e-02,2.000000e-02}>>, tensor<2x!quant.uniform<i32:f32, 1.000000e-03>>) -> tensor<2x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>
    %148 = lw.matmul %arg12, %12, %13 transpose_rhs scaling = fixed_point_f32 : (tensor<2x4x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<2x4x!quant.uniform<i8:f32:0, {1.000000e-02,2.000000e-02}>>, tensor<2x!quant.uniform<i32:f32, 1.000000e-03>>) -> tensor<2x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>
    %149 = lw.matmul %arg12, %12, %13 transpose_rhs scaling = fixed_point_wide : (tensor<2x4x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<2x4x!quant.uniform<i8:f32:0, {1.000000e-02,2.000000e-02}>>, tensor<2x!quant.uniform<i32:f32, 1.000000e-03>>) -> tensor<2x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>
    %150 = lw.matmul %arg12, %12, %13 transpose_rhs scaling = fixed_point_wide_f32 : (tensor<2x4x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<2x4x!quant.uniform<i8:f32:0, {1.000000e-02,2.000000e-02}>>, tensor<2x!quant.uniform<i32:f32, 1.000000e-03>>) -> tensor<2x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>
    %151 = lw.matmul %arg12, %12, %13 transpose_rhs scaling = float64 : (tensor<2x4x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<2x4x!quant.uniform<i8:f32:0, {1.000000e-02,2.000000e-02}>>, tensor<2x!quant.uniform<i32:f32, 1.000000e-03>>) -> tensor<2x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>
    %152 = lw.matmul %arg12, %12, %13 transpose_rhs scaling = float32 : (tensor<2x4x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<2x4x!quant.uniform<i8:f32:0, {1.000000e-02,2.000000e-02}>>, tensor<2x!quant.uniform<i32:f32, 1.000000e-03>>) -> tensor<2x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>
    %153 = lw.conv %arg17, %11 strides = [3, 3] groups = 2 : (tensor<1x4x4x2x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<2x2x2x1x!quant.uniform<i8:f32:0, {1.000000e-02,2.000000e-02}>>) -> tensor<1x1x1x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>
    %154 = lw.conv %arg17, %11 strides = [3, 3] groups = 2 scaling = fixed_point_wide : (tensor<1x4x4x2x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<2x2x2x1x!quant.uniform<i8:f32:0, {1.000000e-02,2.000000e-02}>>) -> tensor<1x1x1x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>
    %155 = lw.conv %arg17, %11 strides = [3, 3] groups = 2 scaling = fixed_point_wide_f32 : (tensor<1x4x4x2x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<2x2x2x1x!quant.uniform<i8:f32:0, {1.000000e-02,2.000000e-02}>>) -> tensor<1x1x1x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>
    %156 = lw.conv %arg17, %11 strides = [3, 3] groups = 2 scaling = float64 : (tensor<1x4x4x2x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<2x2x2x1x!quant.uniform<i8:f32:0, {1.000000e-02,2.000000e-02}>>) -> tensor<1x1x1x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>
    %157 = lw.conv %arg17, %11 strides = [3, 3] groups = 2 scaling = float32 : (tensor<1x4x4x2x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<2x2x2x1x!quant.uniform<i8:f32:0, {1.000000e-02,2.000000e-02}>>) -> tensor<1x1x1x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>
    %158 = lw.conv_transpose %arg17, %11 pads = [2, 2, 2, 2] groups = 2 : (tensor<1x4x4x2x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<2x2x2x1x!quant.uniform<i8:f32:0, {1.000000e-02,2.000000e-02}>>) -> tensor<1x1x1x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>
    %159 = lw.conv_transpose %arg17, %11 pads = [2, 2, 2, 2] groups = 2 scaling = fixed_point_f32 : (tensor<1x4x4x2x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<2x2x2x1x!quant.uniform<i8:f32:0, {1.000000e-02,2.000000e-02}>>) -> tensor<1x1x1x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>
    %160 = lw.conv_transpose %arg17, %11 pads = [2, 2, 2, 2] groups = 2 scaling = fixed_point_wide : (tensor<1x4x4x2x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<2x2x2x1x!quant.uniform<i8:f32:0, {1.000000e-02,2.000000e-02}>>) -> tensor<1x1x1x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>
    %161 = lw.conv_transpose %arg17, %11 pads = [2, 2, 2, 2] groups = 2 scaling = fixed_point_wide_f32 : (tensor<1x4x4x2x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<2x2x2x1x!quant.uniform<i8:f32:0, {1.000000e-02,2.000000e-02}>>) -> tensor<1x1x1x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>
    %162 = lw.conv_transpose %arg17, %11 pads = [2, 2, 2, 2] groups = 2 scaling = float64 : (tensor<1x4x4x2x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<2x2x2x1x!quant.uniform<i8:f32:0, {1.000000e-02,2.000000e-02}>>) -> tensor<1x1x1x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>
    return %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127, %128, %129, %130, %131, %132, %133, %134, %135, %136, %137, %138, %139, %140, %141, %142, %143, %144, %145, %146, %147, %148, %149, %150, %151, %152, %153, %154, %155, %156, %157, %158, %159, %160, %161, %162 : tensor<2x4xf32>, tensor<2x4x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<2x4x!quant.uniform<i16:f32, 4.8828125E-4>>, tensor<?x4xf32>, tensor<2x4xi8>, tensor<2x4xi8>, tensor<4xi8>, tensor<2x4xi8>, tensor<2x4xi8>, tensor<4xi8>, tensor<2x4xi8>, tensor<2x4xi8>, tensor<4xi8>, tensor<2x4x!quant.uniform<i16:f32, 4.8828125E-4>>, tensor<2x4x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<4xf16>, tensor<4xi1>, tensor<2x4xi8>, tensor<4xui32>, tensor<4xui16>, tensor<2x4xi1>, tensor<2x4xi1>, tensor<2x4xi1>, tensor<2x4xi1>, tensor<2x4xi1>, tensor<2x4xi1>, tensor<2x4xf32>, tensor<2x4xi8>, tensor<4xi64>, tensor<2x4xi8>, tensor<2x4xf32>, tensor<2x4xf32>, tensor<4xi32>, tensor<2x4xf32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<2x4x!quant.uniform<i8:f32, 3.906250e-03:-128>>, tensor<4xf32>, tensor<4xf32>, tensor<2x4xf32>, tensor<2x4xi8>, tensor<2x4x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<4xf32>, tensor<2x4x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<2x4x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<2x4xui8>, tensor<4xi8>, tensor<4xi32>, tensor<4xf16>, tensor<4xi8>, tensor<4xi8>, tensor<4x!quant.uniform<i16:f32, 2.44140625E-4>>, tensor<4xi16>, tensor<4x!quant.uniform<i16:f32, 2.44140625E-4>>, tensor<4xi16>, tensor<4x!quant.uniform<i16:f32, 2.44140625E-4>>, tensor<4xi16>, tensor<4x!quant.uniform<i16:f32, 2.44140625E-4>>, tensor<2x4xf32>, tensor<2x4x!quant.uniform<u16:f32, 1.000000e-03:32768>>, tensor<4xi16>, tensor<2x4xi8>, tensor<2x4xi8>, tensor<4xi32>, tensor<3x4xf32>, tensor<2x8xi8>, tensor<2x2x4x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<4x1x2xf32>, tensor<1x2x4x4x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<2x2x3xf32>, tensor<2x3xf32>, tensor<2xi8>, tensor<2xi8>, tensor<5xf32>, tensor<7xf32>, tensor<7xf32>, tensor<7xf32>, tensor<7xf32>, tensor<7xf32>, tensor<1x2xf32>, tensor<2x2xf32>, tensor<0xf32>, tensor<1x2x4x2x!quant.uniform<u8:f32, 2.000000e-02:128>>, tensor<1x2x4x2x!quant.uniform<u8:f32, 2.000000e-02:128>>, tensor<1x2x4x2x!quant.uniform<u8:f32, 2.000000e-02:128>>, tensor<2xi32>, tensor<i64>, tensor<i64>, tensor<2x4xf32>, tensor<2x4xf32>, tensor<2x4xf32>, tensor<2x4x!quant.uniform<i8:f32, 3.906250e-03:-128>>, tensor<1x2x2x2x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<1x2x2x2x!quant.uniform<i8:f32, 4.700000e-02:-3>>, tensor<1x2x2x2xf32>, tensor<1x2x1x2xf32>, tensor<1x4x2x1xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<1x2x!quant.uniform<i8:f32, 3.100000e-02:5>>, tensor<1x2x2x2xf32>, tensor<1x4x3x2xf32>, tensor<1x2x2x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<1x2x3x2xf32>, tensor<1x4x5x2xf32>, tensor<1x2x2x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<2x2xf32>, tensor<4x2xi8>, tensor<2x2xi32>, tensor<2x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<2x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<2x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<2x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<2x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<2x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<1x1x1x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<1x1x1x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<1x1x1x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<1x1x1x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<1x1x1x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<1x1x1x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<1x1x1x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<1x1x1x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<1x1x1x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>, tensor<1x1x1x2x!quant.uniform<i8<-127:127>:f32, 0.089999999999999996:2>>
  }
}

{-#
  dialect_resources: {
    builtin: {
      blob: "0x040000000000803F000000C00000003F00000041"
    }
  }
#-}

