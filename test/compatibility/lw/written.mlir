// Every op, attribute and element type of lw. Frozen: see docs/compatibility.md.

!a = !quant.uniform<i8:f32, 0.047:-3>
!b = !quant.uniform<i8:f32, 0.031:5>
!r = !quant.uniform<i8<-127:127>:f32, 0.09:2>
!u = !quant.uniform<u8:f32, 0.02:128>
!s = !quant.uniform<i16:f32, 0.000244140625>
!t = !quant.uniform<i16:f32, 0.00048828125>
!v = !quant.uniform<u16:f32, 0.001:32768>
!w = !quant.uniform<i8:f32:0, {0.01, 0.02}>
!c = !quant.uniform<i32:f32, 0.001>
!p = !quant.uniform<i8:f32, 0.00390625:-128>

func.func @main(
    %x: tensor<2x4xf32> {lw.name = "a/b:0"}, %y: tensor<4xf32>, %h: tensor<4xf16>,
    %i: tensor<2x4xi8>, %j: tensor<2x4xi8>, %n: tensor<4xi32>, %l: tensor<4xi64>,
    %k: tensor<4xi16>, %b: tensor<4xui8>, %us: tensor<4xui16>, %ui: tensor<4xui32>,
    %m: tensor<4xi1>, %a: tensor<2x4x!a>, %a2: tensor<2x4x!b>, %s: tensor<2x4x!s>,
    %u: tensor<1x3x3x2x!u>, %im: tensor<1x4x4x2xf32>, %q: tensor<1x4x4x2x!a>,
    %o: tensor<?x4xf32>, %halves: tensor<4xf32>, %ties: tensor<4xf32>) -> (
    tensor<2x4xf32> {lw.name = "sum"}, tensor<2x4x!r>, tensor<2x4x!t>, tensor<?x4xf32>,
    tensor<2x4xi8>, tensor<2x4xi8>, tensor<4xi8>, tensor<2x4xi8>, tensor<2x4xi8>, tensor<4xi8>,
    tensor<2x4xi8>, tensor<2x4xi8>, tensor<4xi8>, tensor<2x4x!t>, tensor<2x4x!r>, tensor<4xf16>,
    tensor<4xi1>, tensor<2x4xi8>, tensor<4xui32>, tensor<4xui16>, tensor<2x4xi1>, tensor<2x4xi1>,
    tensor<2x4xi1>, tensor<2x4xi1>, tensor<2x4xi1>, tensor<2x4xi1>, tensor<2x4xf32>,
    tensor<2x4xi8>, tensor<4xi64>, tensor<2x4xi8>, tensor<2x4xf32>, tensor<2x4xf32>,
    tensor<4xi32>, tensor<2x4xf32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<2x4xf32>,
    tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>,
    tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>,
    tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>,
    tensor<2x4x!p>, tensor<4xf32>, tensor<4xf32>, tensor<2x4xf32>, tensor<2x4xi8>,
    tensor<2x4x!a>, tensor<4xf32>, tensor<2x4x!a>, tensor<2x4x!a>, tensor<2x4xui8>, tensor<4xi8>,
    tensor<4xi32>, tensor<4xf16>, tensor<4xi8>, tensor<4xi8>, tensor<4x!s>, tensor<4xi16>,
    tensor<4x!s>, tensor<4xi16>, tensor<4x!s>, tensor<4xi16>, tensor<4x!s>, tensor<2x4xf32>,
    tensor<2x4x!v>, tensor<4xi16>, tensor<2x4xi8>, tensor<2x4xi8>, tensor<4xi32>,
    tensor<3x4xf32>, tensor<2x8xi8>, tensor<2x2x4x!r>, tensor<4x1x2xf32>, tensor<1x2x4x4x!a>,
    tensor<2x2x3xf32>, tensor<2x3xf32>, tensor<2xi8>, tensor<2xi8>, tensor<5xf32>, tensor<7xf32>,
    tensor<7xf32>, tensor<7xf32>, tensor<7xf32>, tensor<7xf32>, tensor<1x2xf32>, tensor<2x2xf32>,
    tensor<0xf32>, tensor<1x2x4x2x!u>, tensor<1x2x4x2x!u>, tensor<1x2x4x2x!u>, tensor<2xi32>,
    tensor<i64>, tensor<i64>, tensor<2x4xf32>, tensor<2x4xf32>, tensor<2x4xf32>, tensor<2x4x!p>,
    tensor<1x2x2x2x!a>, tensor<1x2x2x2x!a>, tensor<1x2x2x2xf32>, tensor<1x2x1x2xf32>,
    tensor<1x4x2x1xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>,
    tensor<2xf32>, tensor<1x2x!b>, tensor<1x2x2x2xf32>, tensor<1x4x3x2xf32>, tensor<1x2x2x2x!r>,
    tensor<1x2x3x2xf32>, tensor<1x4x5x2xf32>, tensor<1x2x2x2x!r>, tensor<2x2xf32>,
    tensor<4x2xi8>, tensor<2x2xi32>, tensor<2x2x!r>, tensor<2x2x!r>, tensor<2x2x!r>,
    tensor<2x2x!r>, tensor<2x2x!r>, tensor<2x2x!r>, tensor<1x1x1x2x!r>, tensor<1x1x1x2x!r>,
    tensor<1x1x1x2x!r>, tensor<1x1x1x2x!r>, tensor<1x1x1x2x!r>, tensor<1x1x1x2x!r>,
    tensor<1x1x1x2x!r>, tensor<1x1x1x2x!r>, tensor<1x1x1x2x!r>, tensor<1x1x1x2x!r>) {
  %fill = lw.constant dense<1.5> : tensor<f32>
  %counts = lw.constant dense<[0, 1, 3, 40]> : tensor<4xi32>
  %picks = lw.constant dense<[[3, 0, -1], [1, 1, 9]]> : tensor<2x3xi32>
  %pairs = lw.constant dense<[[1, 2], [0, -1]]> : tensor<2x2xi64>
  %rows = lw.constant dense<[[3], [1]]> : tensor<2x1xi32>
  %truths = lw.constant dense<[true, false, false, true]> : tensor<4xi1>
  %blob = lw.constant dense_resource<blob> : tensor<4xf32>
  %bytes = lw.constant dense<"0x71202F65144655B98ECCC85F6981FF52A14C9EF751CDD7C738C17DF1FA01150D027E4E4A331FD77DF7B758A95B1C9D8BF189A40378F74E6A5221F003C4FFE1BF7E8398B1783161B338DEFD801E5429A708C47761AF02705835238A3DF997BE0A3A011C5F2FDC24199B8F29E319D2B9A6E150E6E1137AE417F01AF2230C2D74A60FF0DBBD8DE75398E77773B7812B83CCFF5F972908A15858FB711B677511C7A510B1406DBE0D8CAEE062782415118FE07BE9B6BD3689786011F7420CFAD2F2408E8638DF4D87689FEA779B283AED9406EE5F2ED88E17C72F5DDA670407434A687FA6E96ECE8113403E4F24A358EB585078835D20FC4B73039639BBB9B1B268DC"> : tensor<256xi8>
  %curve = lw.constant dense<"0x00007601ED026404DB055107C7083D0AB30B270D9C0E10108311F5126714D8154817B718251A921BFE1C681ED21F3A21A12207246B25CD262E288E29EC2A482CA22DFB2E5130A631F83249349835E4362E387639BC3AFF3B403D7F3EBB3FF4402B425F439044BF45EB4614483A495E4A7E4B9B4CB64DCD4EE14FF150FF51095310541455145611570A580059F259E05ACB5BB35C965D765E525F2A60FF60CF619C6264632964EA64A6655F661367C46770681869BC695B6AF66A8D6B206CAF6C396DBE6D406EBD6E356FA96F19708470EA704C71AA7103725772A772F27239737B73B873F173257455748074A674C774E474FD7410751F7529752E752F752B75237515750375ED74D174B1748D74637435740374CC7390734F730A73C07272721F72C7716B710B71A6703C70CE6F5C6FE56E696EE96D656DDC6C4F6CBE6B286B8E6AF0694E69A768FC674D679A66E36528656864A563DE62126243617060995FBE5EE05DFD5C175C2E5B405A4F595B586357675668556654605357524A513A50274F114EF84CDC4BBC4A9A4975484D472246F444C34390425A412140E63EA93D693C263BE1399A3850370536B73467331532C1306B2F132EB92C5E2B012AA2284127DF257B241623B0214820DF1E751D091C9C1A2F19C0175016E0146E13FC118910160FA10D2D0CB70A4209CC075506DF046803F1017A0004FF8DFD16FCA0FA29F9B3F73DF6C8F453F3DEF16AF0F7EE84ED12ECA1EA31E9C1E753E6E6E479E30EE2A4E03CDFD4DD6EDC0ADBA7D945D8E5D687D52AD4CFD276D11FD0CACE76CD25CCD6CA89C93EC8F5C6AEC56AC429C3E9C1ADC072BF3BBE06BDD3BBA4BA77B94DB826B701B6E0B4C2B3A7B28EB179B068AF59AE4EAD46AC41AB40AA42A947A850A75DA66DA581A499A3B4A2D3A1F6A01CA0479F759EA79DDD9C179C559B979ADD9927997698C8971F977A96D9953C95A4940F948093F4926D92EA916C91F2907C900B909F8F378FD38E748E1A8EC48D738D268DDE8C9A8C5B8C218CEB8BBA8B8E8B668B438B258B0B8BF68AE58ADA8AD38AD18AD38ADA8AE68AF68A0B8B258B448B678B8F8BBB8BEC8B228C5C8C9B8CDF8C278D748DC58D1B8E768ED58E398FA18F0D907E90F4906E91EC916F92F69282931294A6943F95DC957D962297CB9779982B99E0999A9A589B1B9CE19CAB9D789E4A9F20A0FAA0D7A1B8A29DA385A472A561A655A74CA846A944AA45AB4AAC52AD5EAE6CAF7EB093B1ACB2C7B3E5B407B62BB752B87CB9A9BAD9BB0BBD40BE78BFB2C0EFC12EC370C4B4C5FBC643C88EC9DCCA2BCC7CCDD0CE25D07CD1D5D230D48DD5EBD64BD8ADD910DB75DCDBDD42DFABE015E280E3ECE45AE6C8E737E9A8EA19EC8BEDFDEE71F0E5F159F3CEF444F6BAF730F9A6FA1DFC94FD0BFF8100F8016F03E6045C06D2074809BE0A330CA80D"> : tensor<513xi16>
  %filters = lw.constant dense<[[[[-1.75, -1.25], [-0.5, -0.75]], [[-0.75, 2.0], [1.5, 0.25]]], [[[2.0, -0.75], [-1.5, -1.0]], [[-1.75, 2.0], [-1.25, -0.25]]]]> : tensor<2x2x2x2xf32>
  %bias = lw.constant dense<[0.5, -1.25]> : tensor<2xf32>
  %depthwise = lw.constant dense<[[[[-76], [123]], [[-87], [4]]], [[[115], [5]], [[102], [101]]]]> : tensor<2x2x2x1xi8> -> tensor<2x2x2x1x!w>
  %weights = lw.constant dense<[[68, 62, 20, 21], [84, -19, 114, 96]]> : tensor<2x4xi8> -> tensor<2x4x!w>
  %offsets = lw.constant dense<[100, -70]> : tensor<2xi32> -> tensor<2x!c>
  %planes = lw.constant dense<[[[[-0.5], [-0.5]]], [[[1.0], [1.75]]], [[[-1.75], [-1.75]]], [[[-1.0], [-0.25]]]]> : tensor<4x1x2x1xf32>
  %0 = lw.add %x, %y : (tensor<2x4xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  %1 = lw.add %a, %a2 : (tensor<2x4x!a>, tensor<2x4x!b>) -> tensor<2x4x!r>
  %2 = lw.add %s, %s power_of_two : (tensor<2x4x!s>, tensor<2x4x!s>) -> tensor<2x4x!t>
  %3 = lw.add %o, %blob : (tensor<?x4xf32>, tensor<4xf32>) -> tensor<?x4xf32>
  %4 = lw.add %i, %j : (tensor<2x4xi8>, tensor<2x4xi8>) -> tensor<2x4xi8>
  %5 = lw.add %i, %j overflow = wrap : (tensor<2x4xi8>, tensor<2x4xi8>) -> tensor<2x4xi8>
  %6 = lw.add %k, %b overflow = saturate : (tensor<4xi16>, tensor<4xui8>) -> tensor<4xi8>
  %7 = lw.sub %i, %j : (tensor<2x4xi8>, tensor<2x4xi8>) -> tensor<2x4xi8>
  %8 = lw.sub %i, %j overflow = wrap : (tensor<2x4xi8>, tensor<2x4xi8>) -> tensor<2x4xi8>
  %9 = lw.sub %k, %b overflow = saturate : (tensor<4xi16>, tensor<4xui8>) -> tensor<4xi8>
  %10 = lw.mul %i, %j : (tensor<2x4xi8>, tensor<2x4xi8>) -> tensor<2x4xi8>
  %11 = lw.mul %i, %j overflow = wrap : (tensor<2x4xi8>, tensor<2x4xi8>) -> tensor<2x4xi8>
  %12 = lw.mul %k, %b overflow = saturate : (tensor<4xi16>, tensor<4xui8>) -> tensor<4xi8>
  %13 = lw.sub %s, %s power_of_two : (tensor<2x4x!s>, tensor<2x4x!s>) -> tensor<2x4x!t>
  %14 = lw.mul %a, %a2 : (tensor<2x4x!a>, tensor<2x4x!b>) -> tensor<2x4x!r>
  %15 = lw.mul %h, %h : (tensor<4xf16>, tensor<4xf16>) -> tensor<4xf16>
  %16 = lw.and %m, %truths : (tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>
  %17 = lw.or %i, %j : (tensor<2x4xi8>, tensor<2x4xi8>) -> tensor<2x4xi8>
  %18 = lw.xor %ui, %ui : (tensor<4xui32>, tensor<4xui32>) -> tensor<4xui32>
  %19 = lw.not %us : (tensor<4xui16>) -> tensor<4xui16>
  %20 = lw.compare eq %i, %j : (tensor<2x4xi8>, tensor<2x4xi8>) -> tensor<2x4xi1>
  %21 = lw.compare ne %i, %j : (tensor<2x4xi8>, tensor<2x4xi8>) -> tensor<2x4xi1>
  %22 = lw.compare lt %i, %j : (tensor<2x4xi8>, tensor<2x4xi8>) -> tensor<2x4xi1>
  %23 = lw.compare le %i, %j : (tensor<2x4xi8>, tensor<2x4xi8>) -> tensor<2x4xi1>
  %24 = lw.compare gt %i, %j : (tensor<2x4xi8>, tensor<2x4xi8>) -> tensor<2x4xi1>
  %25 = lw.compare ge %i, %j : (tensor<2x4xi8>, tensor<2x4xi8>) -> tensor<2x4xi1>
  %26 = lw.div %x, %y : (tensor<2x4xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  %27 = lw.floor_div %i, %j : (tensor<2x4xi8>, tensor<2x4xi8>) -> tensor<2x4xi8>
  %28 = lw.max %l, %l : (tensor<4xi64>, tensor<4xi64>) -> tensor<4xi64>
  %29 = lw.max %i, %j : (tensor<2x4xi8>, tensor<2x4xi8>) -> tensor<2x4xi8>
  %30 = lw.min %x, %y : (tensor<2x4xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  %31 = lw.prelu %x, %y : (tensor<2x4xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  %32 = lw.pow %n, %counts : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  %33 = lw.select %m, %x, %y : (tensor<4xi1>, tensor<2x4xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  %34 = lw.shift_left %n, %counts : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  %35 = lw.shift_right %n, %counts : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  %36 = lw.shift_right %n, %counts round : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  %37 = lw.squared_difference %x, %y : (tensor<2x4xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  %38 = lw.abs %y : (tensor<4xf32>) -> tensor<4xf32>
  %39 = lw.ceil %y : (tensor<4xf32>) -> tensor<4xf32>
  %40 = lw.floor %y : (tensor<4xf32>) -> tensor<4xf32>
  %41 = lw.round %y : (tensor<4xf32>) -> tensor<4xf32>
  %42 = lw.neg %y : (tensor<4xf32>) -> tensor<4xf32>
  %43 = lw.reciprocal %y : (tensor<4xf32>) -> tensor<4xf32>
  %44 = lw.cos %y : (tensor<4xf32>) -> tensor<4xf32>
  %45 = lw.sin %y : (tensor<4xf32>) -> tensor<4xf32>
  %46 = lw.erf %y : (tensor<4xf32>) -> tensor<4xf32>
  %47 = lw.exp %y : (tensor<4xf32>) -> tensor<4xf32>
  %48 = lw.tanh %y : (tensor<4xf32>) -> tensor<4xf32>
  %49 = lw.sigmoid %y : (tensor<4xf32>) -> tensor<4xf32>
  %50 = lw.hard_swish %y : (tensor<4xf32>) -> tensor<4xf32>
  %51 = lw.elu %y : (tensor<4xf32>) -> tensor<4xf32>
  %52 = lw.gelu %y : (tensor<4xf32>) -> tensor<4xf32>
  %53 = lw.log %38 : (tensor<4xf32>) -> tensor<4xf32>
  %54 = lw.sqrt %38 : (tensor<4xf32>) -> tensor<4xf32>
  %55 = lw.rsqrt %38 : (tensor<4xf32>) -> tensor<4xf32>
  %56 = lw.sigmoid %a : (tensor<2x4x!a>) -> tensor<2x4x!p>
  %57 = lw.elu %y alpha = 0.25 : (tensor<4xf32>) -> tensor<4xf32>
  %58 = lw.gelu %y approximate : (tensor<4xf32>) -> tensor<4xf32>
  %59 = lw.clamp %x min = -1.0 max = 0.5 : (tensor<2x4xf32>) -> tensor<2x4xf32>
  %60 = lw.clamp %i min = 0.0 : (tensor<2x4xi8>) -> tensor<2x4xi8>
  %61 = lw.clamp %a max = 2.0 : (tensor<2x4x!a>) -> tensor<2x4x!a>
  %62 = lw.leaky_relu %y alpha = 0.125 : (tensor<4xf32>) -> tensor<4xf32>
  %63 = lw.leaky_relu %a alpha = -0.5 : (tensor<2x4x!a>) -> tensor<2x4x!a>
  %64 = lw.leaky_relu %a alpha = -0.5 negate_last : (tensor<2x4x!a>) -> tensor<2x4x!a>
  %65 = lw.bitcast %i : (tensor<2x4xi8>) -> tensor<2x4xui8>
  %66 = lw.cast %n : (tensor<4xi32>) -> tensor<4xi8>
  %67 = lw.cast %y : (tensor<4xf32>) -> tensor<4xi32>
  %68 = lw.cast %y : (tensor<4xf32>) -> tensor<4xf16>
  %69 = lw.cast %n overflow = saturate : (tensor<4xi32>) -> tensor<4xi8>
  %70 = lw.cast %n overflow = wrap : (tensor<4xi32>) -> tensor<4xi8>
  %71 = lw.quantize %ties : (tensor<4xf32>) -> tensor<4x!s>
  %72 = lw.cast %halves rounding = ties_away : (tensor<4xf32>) -> tensor<4xi16>
  %73 = lw.quantize %ties rounding = ties_away : (tensor<4xf32>) -> tensor<4x!s>
  %74 = lw.cast %halves rounding = ties_to_even : (tensor<4xf32>) -> tensor<4xi16>
  %75 = lw.quantize %ties rounding = ties_to_even : (tensor<4xf32>) -> tensor<4x!s>
  %76 = lw.cast %halves rounding = toward_zero : (tensor<4xf32>) -> tensor<4xi16>
  %77 = lw.quantize %ties rounding = toward_zero : (tensor<4xf32>) -> tensor<4x!s>
  %78 = lw.dequantize %a : (tensor<2x4x!a>) -> tensor<2x4xf32>
  %79 = lw.requantize %s : (tensor<2x4x!s>) -> tensor<2x4x!v>
  %80 = lw.rescale %n multipliers = [1518500250] shifts = [35] : (tensor<4xi32>) -> tensor<4xi16>
  %81 = lw.rescale %i multipliers = [1073741824, 1200000000, 1500000000, 2000000000] shifts = [30, 31, 32, 33] input_zero_point = 3 output_zero_point = -7 double_round : (tensor<2x4xi8>) -> tensor<2x4xi8>
  %82 = lw.table %i, %bytes : (tensor<2x4xi8>, tensor<256xi8>) -> tensor<2x4xi8>
  %83 = lw.table %k, %curve : (tensor<4xi16>, tensor<513xi16>) -> tensor<4xi32>
  %84 = lw.broadcast %y : (tensor<4xf32>) -> tensor<3x4xf32>
  %85 = lw.concat %i, %j axis = -1 : (tensor<2x4xi8>, tensor<2x4xi8>) -> tensor<2x8xi8>
  %86 = lw.stack %a, %a2 axis = 1 : (tensor<2x4x!a>, tensor<2x4x!b>) -> tensor<2x2x4x!r>
  %87 = lw.reshape %x : (tensor<2x4xf32>) -> tensor<4x1x2xf32>
  %88 = lw.transpose %q permutation = [0, 3, 1, 2] : (tensor<1x4x4x2x!a>) -> tensor<1x2x4x4x!a>
  %89 = lw.gather %x, %picks axis = 1 : (tensor<2x4xf32>, tensor<2x3xi32>) -> tensor<2x2x3xf32>
  %90 = lw.gather %x, %picks axis = 1 batch_dims = 1 : (tensor<2x4xf32>, tensor<2x3xi32>) -> tensor<2x3xf32>
  %91 = lw.gather_nd %i, %pairs : (tensor<2x4xi8>, tensor<2x2xi64>) -> tensor<2xi8>
  %92 = lw.gather_nd %i, %rows batch_dims = 1 : (tensor<2x4xi8>, tensor<2x1xi32>) -> tensor<2xi8>
  %93 = lw.pad %y pads = [2, -1] : (tensor<4xf32>) -> tensor<5xf32>
  %94 = lw.pad %y, %fill pads = [2, 1] mode = constant : (tensor<4xf32>, tensor<f32>) -> tensor<7xf32>
  %95 = lw.pad %y pads = [2, 1] mode = reflect : (tensor<4xf32>) -> tensor<7xf32>
  %96 = lw.pad %y pads = [2, 1] mode = symmetric : (tensor<4xf32>) -> tensor<7xf32>
  %97 = lw.pad %y pads = [2, 1] mode = edge : (tensor<4xf32>) -> tensor<7xf32>
  %98 = lw.pad %y pads = [2, 1] mode = wrap : (tensor<4xf32>) -> tensor<7xf32>
  %99 = lw.slice %x starts = [1, 1] sizes = [1, 2] : (tensor<2x4xf32>) -> tensor<1x2xf32>
  %100 = lw.slice %x starts = [0, 3] sizes = [2, 2] strides = [1, -2] : (tensor<2x4xf32>) -> tensor<2x2xf32>
  %101 = lw.slice %y starts = [0] sizes = [0] : (tensor<4xf32>) -> tensor<0xf32>
  %102 = lw.resize nearest %u : (tensor<1x3x3x2x!u>) -> tensor<1x2x4x2x!u>
  %103 = lw.resize nearest %u align_corners : (tensor<1x3x3x2x!u>) -> tensor<1x2x4x2x!u>
  %104 = lw.resize bilinear %u half_pixel : (tensor<1x3x3x2x!u>) -> tensor<1x2x4x2x!u>
  %105 = lw.arg_reduce min %x axis = 1 : (tensor<2x4xf32>) -> tensor<2xi32>
  %106 = lw.arg_reduce max %m axis = 0 : (tensor<4xi1>) -> tensor<i64>
  %107 = lw.arg_reduce max %m axis = 0 last : (tensor<4xi1>) -> tensor<i64>
  %108 = lw.l2_normalize %x axis = 1 : (tensor<2x4xf32>) -> tensor<2x4xf32>
  %109 = lw.l2_normalize %x axis = 0 epsilon = 4.0 : (tensor<2x4xf32>) -> tensor<2x4xf32>
  %110 = lw.softmax %x axis = -1 : (tensor<2x4xf32>) -> tensor<2x4xf32>
  %111 = lw.softmax %a axis = 1 beta = 0.5 : (tensor<2x4x!a>) -> tensor<2x4x!p>
  %112 = lw.pool max %q window = [2, 2] strides = [2, 2] layout = channels_last rounding = floor : (tensor<1x4x4x2x!a>) -> tensor<1x2x2x2x!a>
  %113 = lw.pool average %q window = [3, 3] strides = [2, 2] pads = [1, 1, 0, 0] : (tensor<1x4x4x2x!a>) -> tensor<1x2x2x2x!a>
  %114 = lw.pool average %im window = [3, 3] strides = [2, 2] pads = [1, 1, 0, 0] count_padding : (tensor<1x4x4x2xf32>) -> tensor<1x2x2x2xf32>
  %115 = lw.pool l2 %im window = [2, 2] dilations = [2, 3] : (tensor<1x4x4x2xf32>) -> tensor<1x2x1x2xf32>
  %116 = lw.pool sum %im window = [3, 2] strides = [2, 1] layout = channels_first rounding = ceil : (tensor<1x4x4x2xf32>) -> tensor<1x4x2x1xf32>
  %117 = lw.reduce sum %x axes = [1] : (tensor<2x4xf32>) -> tensor<2xf32>
  %118 = lw.reduce mean %x axes = [1] : (tensor<2x4xf32>) -> tensor<2xf32>
  %119 = lw.reduce min %x axes = [1] : (tensor<2x4xf32>) -> tensor<2xf32>
  %120 = lw.reduce max %x axes = [1] : (tensor<2x4xf32>) -> tensor<2xf32>
  %121 = lw.reduce product %x axes = [1] : (tensor<2x4xf32>) -> tensor<2xf32>
  %122 = lw.reduce mean %q axes = [1, 2] : (tensor<1x4x4x2x!a>) -> tensor<1x2x!b>
  %123 = lw.conv %im, %filters, %bias strides = [2, 1] dilations = [1, 2] pads = [1, 0, 0, 0] layout = channels_last : (tensor<1x4x4x2xf32>, tensor<2x2x2x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  %124 = lw.conv %im, %planes groups = 4 layout = channels_first : (tensor<1x4x4x2xf32>, tensor<4x1x2x1xf32>) -> tensor<1x4x3x2xf32>
  %125 = lw.conv %q, %depthwise, %offsets strides = [2, 2] groups = 2 scaling = fixed_point_f32 : (tensor<1x4x4x2x!a>, tensor<2x2x2x1x!w>, tensor<2x!c>) -> tensor<1x2x2x2x!r>
  %126 = lw.conv_transpose %im, %filters, %bias strides = [2, 1] dilations = [1, 2] pads = [3, 1, 3, 2] layout = channels_last : (tensor<1x4x4x2xf32>, tensor<2x2x2x2xf32>, tensor<2xf32>) -> tensor<1x2x3x2xf32>
  %127 = lw.conv_transpose %im, %planes groups = 4 layout = channels_first : (tensor<1x4x4x2xf32>, tensor<4x1x2x1xf32>) -> tensor<1x4x5x2xf32>
  %128 = lw.conv_transpose %q, %depthwise pads = [1, 1, 2, 2] groups = 2 scaling = float32 : (tensor<1x4x4x2x!a>, tensor<2x2x2x1x!w>) -> tensor<1x2x2x2x!r>
  %129 = lw.matmul %x, %x, %bias transpose_rhs : (tensor<2x4xf32>, tensor<2x4xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  %130 = lw.transpose %j permutation = [1, 0] : (tensor<2x4xi8>) -> tensor<4x2xi8>
  %131 = lw.matmul %i, %130 : (tensor<2x4xi8>, tensor<4x2xi8>) -> tensor<2x2xi32>
  %132 = lw.matmul %a, %weights, %offsets transpose_rhs scaling = fixed_point : (tensor<2x4x!a>, tensor<2x4x!w>, tensor<2x!c>) -> tensor<2x2x!r>
  %133 = lw.matmul %a, %weights, %offsets transpose_rhs scaling = fixed_point_f32 : (tensor<2x4x!a>, tensor<2x4x!w>, tensor<2x!c>) -> tensor<2x2x!r>
  %134 = lw.matmul %a, %weights, %offsets transpose_rhs scaling = fixed_point_wide : (tensor<2x4x!a>, tensor<2x4x!w>, tensor<2x!c>) -> tensor<2x2x!r>
  %135 = lw.matmul %a, %weights, %offsets transpose_rhs scaling = fixed_point_wide_f32 : (tensor<2x4x!a>, tensor<2x4x!w>, tensor<2x!c>) -> tensor<2x2x!r>
  %136 = lw.matmul %a, %weights, %offsets transpose_rhs scaling = float64 : (tensor<2x4x!a>, tensor<2x4x!w>, tensor<2x!c>) -> tensor<2x2x!r>
  %137 = lw.matmul %a, %weights, %offsets transpose_rhs scaling = float32 : (tensor<2x4x!a>, tensor<2x4x!w>, tensor<2x!c>) -> tensor<2x2x!r>
  %138 = lw.conv %q, %depthwise strides = [3, 3] groups = 2 scaling = fixed_point : (tensor<1x4x4x2x!a>, tensor<2x2x2x1x!w>) -> tensor<1x1x1x2x!r>
  %139 = lw.conv %q, %depthwise strides = [3, 3] groups = 2 scaling = fixed_point_wide : (tensor<1x4x4x2x!a>, tensor<2x2x2x1x!w>) -> tensor<1x1x1x2x!r>
  %140 = lw.conv %q, %depthwise strides = [3, 3] groups = 2 scaling = fixed_point_wide_f32 : (tensor<1x4x4x2x!a>, tensor<2x2x2x1x!w>) -> tensor<1x1x1x2x!r>
  %141 = lw.conv %q, %depthwise strides = [3, 3] groups = 2 scaling = float64 : (tensor<1x4x4x2x!a>, tensor<2x2x2x1x!w>) -> tensor<1x1x1x2x!r>
  %142 = lw.conv %q, %depthwise strides = [3, 3] groups = 2 scaling = float32 : (tensor<1x4x4x2x!a>, tensor<2x2x2x1x!w>) -> tensor<1x1x1x2x!r>
  %143 = lw.conv_transpose %q, %depthwise pads = [2, 2, 2, 2] groups = 2 scaling = fixed_point : (tensor<1x4x4x2x!a>, tensor<2x2x2x1x!w>) -> tensor<1x1x1x2x!r>
  %144 = lw.conv_transpose %q, %depthwise pads = [2, 2, 2, 2] groups = 2 scaling = fixed_point_f32 : (tensor<1x4x4x2x!a>, tensor<2x2x2x1x!w>) -> tensor<1x1x1x2x!r>
  %145 = lw.conv_transpose %q, %depthwise pads = [2, 2, 2, 2] groups = 2 scaling = fixed_point_wide : (tensor<1x4x4x2x!a>, tensor<2x2x2x1x!w>) -> tensor<1x1x1x2x!r>
  %146 = lw.conv_transpose %q, %depthwise pads = [2, 2, 2, 2] groups = 2 scaling = fixed_point_wide_f32 : (tensor<1x4x4x2x!a>, tensor<2x2x2x1x!w>) -> tensor<1x1x1x2x!r>
  %147 = lw.conv_transpose %q, %depthwise pads = [2, 2, 2, 2] groups = 2 scaling = float64 : (tensor<1x4x4x2x!a>, tensor<2x2x2x1x!w>) -> tensor<1x1x1x2x!r>
  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19,
    %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37,
    %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55,
    %56, %57, %58, %59, %60, %61, %62, %63, %64, %65, %66, %67, %68, %69, %70, %71, %72, %73,
    %74, %75, %76, %77, %78, %79, %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91,
    %92, %93, %94, %95, %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108,
    %109, %110, %111, %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123,
    %124, %125, %126, %127, %128, %129, %130, %131, %132, %133, %134, %135, %136, %137, %138,
    %139, %140, %141, %142, %143, %144, %145, %146, %147
    : tensor<2x4xf32>, tensor<2x4x!r>, tensor<2x4x!t>, tensor<?x4xf32>, tensor<2x4xi8>,
    tensor<2x4xi8>, tensor<4xi8>, tensor<2x4xi8>, tensor<2x4xi8>, tensor<4xi8>, tensor<2x4xi8>,
    tensor<2x4xi8>, tensor<4xi8>, tensor<2x4x!t>, tensor<2x4x!r>, tensor<4xf16>, tensor<4xi1>,
    tensor<2x4xi8>, tensor<4xui32>, tensor<4xui16>, tensor<2x4xi1>, tensor<2x4xi1>,
    tensor<2x4xi1>, tensor<2x4xi1>, tensor<2x4xi1>, tensor<2x4xi1>, tensor<2x4xf32>,
    tensor<2x4xi8>, tensor<4xi64>, tensor<2x4xi8>, tensor<2x4xf32>, tensor<2x4xf32>,
    tensor<4xi32>, tensor<2x4xf32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<2x4xf32>,
    tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>,
    tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>,
    tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>,
    tensor<2x4x!p>, tensor<4xf32>, tensor<4xf32>, tensor<2x4xf32>, tensor<2x4xi8>,
    tensor<2x4x!a>, tensor<4xf32>, tensor<2x4x!a>, tensor<2x4x!a>, tensor<2x4xui8>, tensor<4xi8>,
    tensor<4xi32>, tensor<4xf16>, tensor<4xi8>, tensor<4xi8>, tensor<4x!s>, tensor<4xi16>,
    tensor<4x!s>, tensor<4xi16>, tensor<4x!s>, tensor<4xi16>, tensor<4x!s>, tensor<2x4xf32>,
    tensor<2x4x!v>, tensor<4xi16>, tensor<2x4xi8>, tensor<2x4xi8>, tensor<4xi32>,
    tensor<3x4xf32>, tensor<2x8xi8>, tensor<2x2x4x!r>, tensor<4x1x2xf32>, tensor<1x2x4x4x!a>,
    tensor<2x2x3xf32>, tensor<2x3xf32>, tensor<2xi8>, tensor<2xi8>, tensor<5xf32>, tensor<7xf32>,
    tensor<7xf32>, tensor<7xf32>, tensor<7xf32>, tensor<7xf32>, tensor<1x2xf32>, tensor<2x2xf32>,
    tensor<0xf32>, tensor<1x2x4x2x!u>, tensor<1x2x4x2x!u>, tensor<1x2x4x2x!u>, tensor<2xi32>,
    tensor<i64>, tensor<i64>, tensor<2x4xf32>, tensor<2x4xf32>, tensor<2x4xf32>, tensor<2x4x!p>,
    tensor<1x2x2x2x!a>, tensor<1x2x2x2x!a>, tensor<1x2x2x2xf32>, tensor<1x2x1x2xf32>,
    tensor<1x4x2x1xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>,
    tensor<2xf32>, tensor<1x2x!b>, tensor<1x2x2x2xf32>, tensor<1x4x3x2xf32>, tensor<1x2x2x2x!r>,
    tensor<1x2x3x2xf32>, tensor<1x4x5x2xf32>, tensor<1x2x2x2x!r>, tensor<2x2xf32>,
    tensor<4x2xi8>, tensor<2x2xi32>, tensor<2x2x!r>, tensor<2x2x!r>, tensor<2x2x!r>,
    tensor<2x2x!r>, tensor<2x2x!r>, tensor<2x2x!r>, tensor<1x1x1x2x!r>, tensor<1x1x1x2x!r>,
    tensor<1x1x1x2x!r>, tensor<1x1x1x2x!r>, tensor<1x1x1x2x!r>, tensor<1x1x1x2x!r>,
    tensor<1x1x1x2x!r>, tensor<1x1x1x2x!r>, tensor<1x1x1x2x!r>, tensor<1x1x1x2x!r>
}

{-#
  dialect_resources: {builtin: {blob: "0x040000000000803F000000C00000003F00000041"}}
#-}
