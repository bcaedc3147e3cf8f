package dev.kiln.spirv.grammar;

import dev.kiln.ir.Op;
import dev.kiln.ir.ShaderException;
import org.jspecify.annotations.Nullable;

/**
 * The SPIR-V opcodes that Kiln reads, named as in the specification. Each has its number, its
 * operand count after the result id, its class and, if the class's translator uses one, an IR
 * opcode.
 */
public enum SpirvOpcode {
  OpNop(0, 0, OpcodeClass.IGNORED),
  OpSourceContinued(2, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.IGNORED),
  OpSource(3, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.IGNORED),
  OpSourceExtension(4, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.IGNORED),
  OpName(5, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.IGNORED),
  OpMemberName(6, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.IGNORED),
  OpModuleProcessed(330, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.IGNORED),
  OpDecorateString(5632, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.IGNORED),
  OpMemberDecorateString(5633, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.IGNORED),
  OpDecorateId(332, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.HEADER),
  OpMemberDecorateIdEXT(5127, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.HEADER),
  OpAssumeTrueKHR(5630, 1, OpcodeClass.IGNORED),

  OpCapability(17, 1, OpcodeClass.HEADER),
  OpExtension(10, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.HEADER),
  OpMemoryModel(14, 2, OpcodeClass.HEADER),
  OpEntryPoint(15, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.HEADER),
  OpExecutionMode(16, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.HEADER),
  OpExecutionModeId(331, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.HEADER),
  OpDecorate(71, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.HEADER),
  OpMemberDecorate(72, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.HEADER),
  OpGroupDecorate(74, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.HEADER),
  OpGroupMemberDecorate(75, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.HEADER),

  OpString(7, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.NAME),
  OpExtInstImport(11, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.NAME),
  OpDecorationGroup(73, 0, OpcodeClass.NAME),

  OpLine(8, 3, OpcodeClass.LINE),
  OpNoLine(317, 0, OpcodeClass.LINE),

  OpTypeVoid(19, 0, OpcodeClass.TYPE),
  OpTypeBool(20, 0, OpcodeClass.TYPE),
  OpTypeInt(21, 2, OpcodeClass.TYPE),
  OpTypeFloat(22, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.TYPE),
  OpTypeVector(23, 2, OpcodeClass.TYPE),
  OpTypeVectorIdEXT(5288, 2, OpcodeClass.TYPE),
  OpTypeMatrix(24, 2, OpcodeClass.TYPE),
  OpTypeCooperativeMatrixKHR(4456, 5, OpcodeClass.TYPE),
  OpTypeImage(25, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.TYPE),
  OpTypeSampler(26, 0, OpcodeClass.TYPE),
  OpTypeRayQueryKHR(4472, 0, OpcodeClass.TYPE),
  OpTypeAccelerationStructureKHR(5341, 0, OpcodeClass.TYPE),
  OpTypeSampledImage(27, 1, OpcodeClass.TYPE),
  OpTypeArray(28, 2, OpcodeClass.TYPE),
  OpTypeRuntimeArray(29, 1, OpcodeClass.TYPE),
  OpTypeStruct(30, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.TYPE),
  OpTypePointer(32, 2, OpcodeClass.TYPE),
  OpTypeBufferEXT(5115, 1, OpcodeClass.TYPE),
  OpTypeUntypedPointerKHR(4417, 1, OpcodeClass.TYPE),
  OpTypeFunction(33, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.TYPE),

  OpTypeForwardPointer(39, 2, OpcodeClass.FORWARD_POINTER),

  OpConstantTrue(41, 0, OpcodeClass.CONSTANT),
  OpConstantFalse(42, 0, OpcodeClass.CONSTANT),
  OpConstant(43, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.CONSTANT),
  OpConstantComposite(44, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.CONSTANT),
  OpConstantNull(46, 0, OpcodeClass.CONSTANT),
  OpSpecConstantTrue(48, 0, OpcodeClass.CONSTANT),
  OpSpecConstantFalse(49, 0, OpcodeClass.CONSTANT),
  OpSpecConstant(50, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.CONSTANT),
  OpSpecConstantComposite(51, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.CONSTANT),
  OpSpecConstantOp(52, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.CONSTANT),
  OpConstantCompositeReplicateEXT(4461, 1, OpcodeClass.CONSTANT),
  OpSpecConstantCompositeReplicateEXT(4462, 1, OpcodeClass.CONSTANT),
  OpConstantSizeOfEXT(5129, 1, OpcodeClass.CONSTANT),
  OpConstantDataKHR(5147, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.CONSTANT),
  OpSpecConstantDataKHR(5148, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.CONSTANT),
  OpUndef(1, 0, OpcodeClass.CONSTANT),

  OpFunction(54, 2, OpcodeClass.FUNCTION),
  OpFunctionParameter(55, 0, OpcodeClass.FUNCTION),

  OpLabel(248, 0, OpcodeClass.LABEL),

  OpPhi(245, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.PHI),

  OpFunctionEnd(56, 0, OpcodeClass.STRUCTURE),
  OpLoopMerge(246, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.STRUCTURE),
  OpSelectionMerge(247, 2, OpcodeClass.STRUCTURE),

  OpBranch(249, 1, OpcodeClass.TERMINATOR),
  OpBranchConditional(250, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.TERMINATOR),
  OpSwitch(251, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.TERMINATOR),
  OpKill(252, 0, OpcodeClass.TERMINATOR),
  OpTerminateInvocation(4416, 0, OpcodeClass.TERMINATOR),
  OpAbortKHR(5121, 2, OpcodeClass.TERMINATOR),
  OpEmitMeshTasksEXT(5294, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.TERMINATOR),
  OpReturn(253, 0, OpcodeClass.TERMINATOR),
  OpReturnValue(254, 1, OpcodeClass.TERMINATOR),
  OpUnreachable(255, 0, OpcodeClass.TERMINATOR),

  OpFunctionCall(57, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.CALL),

  OpExtInst(12, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.EXTENDED),
  OpExtInstWithForwardRefsKHR(4433, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.EXTENDED),

  OpVariable(59, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.VARIABLE),
  OpUntypedVariableKHR(4418, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.VARIABLE),

  OpLoad(61, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.LOAD),

  OpStore(62, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.STORE),
  OpCopyMemory(63, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.STORE),
  OpCopyMemorySized(64, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.SIZED_COPY),

  OpCooperativeMatrixLoadKHR(4457, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.COOPERATIVE_LOAD),
  OpCooperativeMatrixStoreKHR(4458, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.COOPERATIVE_STORE),
  OpCooperativeMatrixMulAddKHR(4459, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.COOPERATIVE_PRODUCT),
  OpCooperativeMatrixLengthKHR(4460, 1, OpcodeClass.COOPERATIVE_LENGTH),

  OpAccessChain(65, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.ACCESS_CHAIN),
  OpInBoundsAccessChain(66, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.ACCESS_CHAIN),
  OpPtrAccessChain(67, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.ACCESS_CHAIN),
  OpInBoundsPtrAccessChain(70, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.ACCESS_CHAIN),

  OpUntypedAccessChainKHR(4419, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.ACCESS_CHAIN),
  OpUntypedInBoundsAccessChainKHR(4420, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.ACCESS_CHAIN),
  OpUntypedPtrAccessChainKHR(4423, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.ACCESS_CHAIN),
  OpUntypedInBoundsPtrAccessChainKHR(4424, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.ACCESS_CHAIN),
  OpBufferPointerEXT(5119, 1, OpcodeClass.POINTER),
  OpArrayLength(68, 2, OpcodeClass.POINTER),
  OpUntypedArrayLengthKHR(4425, 3, OpcodeClass.POINTER),
  OpPtrEqual(401, 2, OpcodeClass.POINTER),
  OpPtrNotEqual(402, 2, OpcodeClass.POINTER),
  OpPtrDiff(403, 2, OpcodeClass.POINTER),

  OpVectorExtractDynamic(77, 2, OpcodeClass.COMPOSITE),
  OpVectorInsertDynamic(78, 3, OpcodeClass.COMPOSITE),
  OpVectorShuffle(79, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.COMPOSITE),
  OpCompositeConstruct(80, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.COMPOSITE),
  OpCompositeConstructReplicateEXT(4463, 1, OpcodeClass.COMPOSITE),
  OpCompositeExtract(81, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.COMPOSITE),
  OpCompositeInsert(82, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.COMPOSITE),
  OpCopyObject(83, 1, OpcodeClass.COMPOSITE),
  OpCopyLogical(400, 1, OpcodeClass.COMPOSITE),
  OpExpectKHR(5631, 2, OpcodeClass.COMPOSITE),
  OpSelect(169, 3, OpcodeClass.COMPOSITE),
  OpTranspose(84, 1, OpcodeClass.COMPOSITE),

  OpFNegate(127, 1, OpcodeClass.FLOAT, Op.FNEG),
  OpFAdd(129, 2, OpcodeClass.FLOAT, Op.FADD),
  OpFSub(131, 2, OpcodeClass.FLOAT, Op.FADD),
  OpFMul(133, 2, OpcodeClass.FLOAT, Op.FMUL),
  OpFDiv(136, 2, OpcodeClass.FLOAT, Op.FDIV),
  OpFRem(140, 2, OpcodeClass.FLOAT, Op.FREM),
  OpFMod(141, 2, OpcodeClass.FLOAT, Op.FMOD),
  OpFmaKHR(4427, 3, OpcodeClass.FLOAT, Op.FFMA),
  OpQuantizeToF16(116, 1, OpcodeClass.FLOAT, Op.FQUANTIZE),

  OpDPdx(207, 1, OpcodeClass.DERIVATIVE, Op.DDX_COARSE),
  OpDPdy(208, 1, OpcodeClass.DERIVATIVE, Op.DDY_COARSE),
  OpFwidth(209, 1, OpcodeClass.DERIVATIVE, Op.DDX_COARSE),
  OpDPdxFine(210, 1, OpcodeClass.DERIVATIVE, Op.DDX_FINE),
  OpDPdyFine(211, 1, OpcodeClass.DERIVATIVE, Op.DDY_FINE),
  OpFwidthFine(212, 1, OpcodeClass.DERIVATIVE, Op.DDX_FINE),
  OpDPdxCoarse(213, 1, OpcodeClass.DERIVATIVE, Op.DDX_COARSE),
  OpDPdyCoarse(214, 1, OpcodeClass.DERIVATIVE, Op.DDY_COARSE),
  OpFwidthCoarse(215, 1, OpcodeClass.DERIVATIVE, Op.DDX_COARSE),

  OpVectorTimesScalar(142, 2, OpcodeClass.PRODUCT),
  OpMatrixTimesScalar(143, 2, OpcodeClass.PRODUCT),
  OpVectorTimesMatrix(144, 2, OpcodeClass.PRODUCT),
  OpMatrixTimesVector(145, 2, OpcodeClass.PRODUCT),
  OpMatrixTimesMatrix(146, 2, OpcodeClass.PRODUCT),
  OpOuterProduct(147, 2, OpcodeClass.PRODUCT),
  OpDot(148, 2, OpcodeClass.PRODUCT),

  OpSNegate(126, 1, OpcodeClass.INTEGER, Op.INEG),
  OpIAdd(128, 2, OpcodeClass.INTEGER, Op.IADD),
  OpISub(130, 2, OpcodeClass.INTEGER, Op.ISUB),
  OpIMul(132, 2, OpcodeClass.INTEGER, Op.IMUL),
  OpUDiv(134, 2, OpcodeClass.INTEGER, Op.UDIV),
  OpSDiv(135, 2, OpcodeClass.INTEGER, Op.IDIV),
  OpUMod(137, 2, OpcodeClass.INTEGER, Op.UMOD),
  OpSRem(138, 2, OpcodeClass.INTEGER, Op.IREM),
  OpSMod(139, 2, OpcodeClass.INTEGER, Op.IMOD),
  OpBitwiseOr(197, 2, OpcodeClass.INTEGER, Op.OR),
  OpBitwiseXor(198, 2, OpcodeClass.INTEGER, Op.XOR),
  OpBitwiseAnd(199, 2, OpcodeClass.INTEGER, Op.AND),
  OpNot(200, 1, OpcodeClass.INTEGER, Op.NOT),
  OpBitReverse(204, 1, OpcodeClass.INTEGER, Op.BIT_REVERSE),

  OpIAddCarry(149, 2, OpcodeClass.EXTENDED_INTEGER, Op.IADD),
  OpISubBorrow(150, 2, OpcodeClass.EXTENDED_INTEGER, Op.ISUB),
  OpUMulExtended(151, 2, OpcodeClass.EXTENDED_INTEGER, Op.IMUL),
  OpSMulExtended(152, 2, OpcodeClass.EXTENDED_INTEGER, Op.IMUL),

  OpShiftRightLogical(194, 2, OpcodeClass.SHIFT, Op.USHR),
  OpShiftRightArithmetic(195, 2, OpcodeClass.SHIFT, Op.ISHR),
  OpShiftLeftLogical(196, 2, OpcodeClass.SHIFT, Op.SHL),

  OpBitFieldInsert(201, 4, OpcodeClass.BIT_FIELD, Op.BITFIELD_INSERT),
  OpBitFieldSExtract(202, 3, OpcodeClass.BIT_FIELD, Op.IBITFIELD_EXTRACT),
  OpBitFieldUExtract(203, 3, OpcodeClass.BIT_FIELD, Op.UBITFIELD_EXTRACT),

  OpBitCount(205, 1, OpcodeClass.BIT_COUNT, Op.BIT_COUNT),

  OpSDot(4450, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.INTEGER_DOT, Op.SDOT_4X8),
  OpUDot(4451, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.INTEGER_DOT, Op.UDOT_4X8),
  OpSUDot(4452, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.INTEGER_DOT, Op.SUDOT_4X8),
  OpSDotAccSat(4453, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.INTEGER_DOT, Op.SDOT_4X8),
  OpUDotAccSat(4454, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.INTEGER_DOT, Op.UDOT_4X8),
  OpSUDotAccSat(4455, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.INTEGER_DOT, Op.SUDOT_4X8),

  OpUCountLeadingZerosINTEL(5585, 1, OpcodeClass.INTEGER_FUNCTION, Op.UFIND_MSB),
  OpUCountTrailingZerosINTEL(5586, 1, OpcodeClass.INTEGER_FUNCTION, Op.FIND_LSB),
  OpAbsISubINTEL(5587, 2, OpcodeClass.INTEGER_FUNCTION),
  OpAbsUSubINTEL(5588, 2, OpcodeClass.INTEGER_FUNCTION),
  OpIAddSatINTEL(5589, 2, OpcodeClass.INTEGER, Op.IADD_SAT),
  OpUAddSatINTEL(5590, 2, OpcodeClass.INTEGER, Op.UADD_SAT),
  OpIAverageINTEL(5591, 2, OpcodeClass.INTEGER_FUNCTION, Op.ISHR),
  OpUAverageINTEL(5592, 2, OpcodeClass.INTEGER_FUNCTION, Op.USHR),
  OpIAverageRoundedINTEL(5593, 2, OpcodeClass.INTEGER_FUNCTION, Op.ISHR),
  OpUAverageRoundedINTEL(5594, 2, OpcodeClass.INTEGER_FUNCTION, Op.USHR),
  OpISubSatINTEL(5595, 2, OpcodeClass.INTEGER_FUNCTION, Op.IADD_SAT),
  OpUSubSatINTEL(5596, 2, OpcodeClass.INTEGER_FUNCTION, Op.UADD_SAT),
  OpIMul32x16INTEL(5597, 2, OpcodeClass.INTEGER_FUNCTION, Op.EXTRACT_I16),
  OpUMul32x16INTEL(5598, 2, OpcodeClass.INTEGER_FUNCTION, Op.EXTRACT_U16),

  OpLogicalEqual(164, 2, OpcodeClass.LOGICAL, Op.IEQ),
  OpLogicalNotEqual(165, 2, OpcodeClass.LOGICAL, Op.XOR),
  OpLogicalOr(166, 2, OpcodeClass.LOGICAL, Op.OR),
  OpLogicalAnd(167, 2, OpcodeClass.LOGICAL, Op.AND),
  OpLogicalNot(168, 1, OpcodeClass.LOGICAL, Op.NOT),

  OpAny(154, 1, OpcodeClass.ANY_OR_ALL, Op.OR),
  OpAll(155, 1, OpcodeClass.ANY_OR_ALL, Op.AND),

  OpIEqual(170, 2, OpcodeClass.INTEGER_COMPARISON, Op.IEQ),
  OpINotEqual(171, 2, OpcodeClass.INTEGER_COMPARISON, Op.INE),
  OpUGreaterThan(172, 2, OpcodeClass.INTEGER_COMPARISON, Op.ULT),
  OpSGreaterThan(173, 2, OpcodeClass.INTEGER_COMPARISON, Op.ILT),
  OpUGreaterThanEqual(174, 2, OpcodeClass.INTEGER_COMPARISON, Op.UGE),
  OpSGreaterThanEqual(175, 2, OpcodeClass.INTEGER_COMPARISON, Op.IGE),
  OpULessThan(176, 2, OpcodeClass.INTEGER_COMPARISON, Op.ULT),
  OpSLessThan(177, 2, OpcodeClass.INTEGER_COMPARISON, Op.ILT),
  OpULessThanEqual(178, 2, OpcodeClass.INTEGER_COMPARISON, Op.UGE),
  OpSLessThanEqual(179, 2, OpcodeClass.INTEGER_COMPARISON, Op.IGE),

  OpIsNan(156, 1, OpcodeClass.FLOAT_COMPARISON),
  OpIsInf(157, 1, OpcodeClass.FLOAT_COMPARISON),
  OpFOrdEqual(180, 2, OpcodeClass.FLOAT_COMPARISON),
  OpFUnordEqual(181, 2, OpcodeClass.FLOAT_COMPARISON),
  OpFOrdNotEqual(182, 2, OpcodeClass.FLOAT_COMPARISON),
  OpFUnordNotEqual(183, 2, OpcodeClass.FLOAT_COMPARISON),
  OpFOrdLessThan(184, 2, OpcodeClass.FLOAT_COMPARISON),
  OpFUnordLessThan(185, 2, OpcodeClass.FLOAT_COMPARISON),
  OpFOrdGreaterThan(186, 2, OpcodeClass.FLOAT_COMPARISON),
  OpFUnordGreaterThan(187, 2, OpcodeClass.FLOAT_COMPARISON),
  OpFOrdLessThanEqual(188, 2, OpcodeClass.FLOAT_COMPARISON),
  OpFUnordLessThanEqual(189, 2, OpcodeClass.FLOAT_COMPARISON),
  OpFOrdGreaterThanEqual(190, 2, OpcodeClass.FLOAT_COMPARISON),
  OpFUnordGreaterThanEqual(191, 2, OpcodeClass.FLOAT_COMPARISON),

  OpConvertFToU(109, 1, OpcodeClass.CONVERSION, Op.F2U),
  OpConvertFToS(110, 1, OpcodeClass.CONVERSION, Op.F2I),
  OpConvertSToF(111, 1, OpcodeClass.CONVERSION, Op.I2F),
  OpConvertUToF(112, 1, OpcodeClass.CONVERSION, Op.U2F),
  OpUConvert(113, 1, OpcodeClass.CONVERSION, Op.U2U),
  OpSConvert(114, 1, OpcodeClass.CONVERSION, Op.I2I),
  OpFConvert(115, 1, OpcodeClass.CONVERSION, Op.F2F),

  OpBitcast(124, 1, OpcodeClass.CAST),
  OpConvertPtrToU(117, 1, OpcodeClass.CAST),
  OpConvertUToPtr(120, 1, OpcodeClass.CAST),

  OpSampledImage(86, 2, OpcodeClass.IMAGE),
  OpImage(100, 1, OpcodeClass.IMAGE),
  OpImageTexelPointer(60, 3, OpcodeClass.IMAGE),
  OpUntypedImageTexelPointerEXT(5126, 4, OpcodeClass.IMAGE),
  OpImageRead(98, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.IMAGE),
  OpImageSparseRead(320, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.IMAGE),
  OpImageSparseTexelsResident(316, 1, OpcodeClass.IMAGE),
  OpImageQuerySizeLod(103, 2, OpcodeClass.IMAGE),
  OpImageQuerySize(104, 1, OpcodeClass.IMAGE),
  OpImageQueryLod(105, 2, OpcodeClass.IMAGE),
  OpImageQueryLevels(106, 1, OpcodeClass.IMAGE),
  OpImageQuerySamples(107, 1, OpcodeClass.IMAGE),

  OpImageWrite(99, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.IMAGE_WRITE),

  OpImageSampleImplicitLod(87, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.SAMPLE),
  OpImageSampleExplicitLod(88, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.SAMPLE),
  OpImageSampleDrefImplicitLod(89, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.SAMPLE),
  OpImageSampleDrefExplicitLod(90, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.SAMPLE),
  OpImageSampleProjImplicitLod(91, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.SAMPLE),
  OpImageSampleProjExplicitLod(92, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.SAMPLE),
  OpImageSampleProjDrefImplicitLod(93, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.SAMPLE),
  OpImageSampleProjDrefExplicitLod(94, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.SAMPLE),
  OpImageFetch(95, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.SAMPLE),
  OpImageGather(96, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.SAMPLE),
  OpImageDrefGather(97, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.SAMPLE),
  OpImageSparseSampleImplicitLod(305, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.SAMPLE),
  OpImageSparseSampleExplicitLod(306, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.SAMPLE),
  OpImageSparseSampleDrefImplicitLod(307, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.SAMPLE),
  OpImageSparseSampleDrefExplicitLod(308, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.SAMPLE),
  OpImageSparseFetch(313, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.SAMPLE),
  OpImageSparseGather(314, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.SAMPLE),
  OpImageSparseDrefGather(315, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.SAMPLE),

  OpAtomicLoad(227, 3, OpcodeClass.ATOMIC),
  OpAtomicExchange(229, 4, OpcodeClass.ATOMIC),
  OpAtomicCompareExchange(230, 6, OpcodeClass.ATOMIC),
  OpAtomicIIncrement(232, 3, OpcodeClass.ATOMIC),
  OpAtomicIDecrement(233, 3, OpcodeClass.ATOMIC),
  OpAtomicIAdd(234, 4, OpcodeClass.ATOMIC),
  OpAtomicISub(235, 4, OpcodeClass.ATOMIC),
  OpAtomicSMin(236, 4, OpcodeClass.ATOMIC),
  OpAtomicUMin(237, 4, OpcodeClass.ATOMIC),
  OpAtomicSMax(238, 4, OpcodeClass.ATOMIC),
  OpAtomicUMax(239, 4, OpcodeClass.ATOMIC),
  OpAtomicAnd(240, 4, OpcodeClass.ATOMIC),
  OpAtomicOr(241, 4, OpcodeClass.ATOMIC),
  OpAtomicXor(242, 4, OpcodeClass.ATOMIC),
  OpAtomicFMinEXT(5614, 4, OpcodeClass.ATOMIC),
  OpAtomicFMaxEXT(5615, 4, OpcodeClass.ATOMIC),
  OpAtomicFAddEXT(6035, 4, OpcodeClass.ATOMIC),

  OpAtomicStore(228, 4, OpcodeClass.ATOMIC_STORE),

  OpControlBarrier(224, 3, OpcodeClass.BARRIER),
  OpMemoryBarrier(225, 2, OpcodeClass.BARRIER),
  OpControlBarrierArriveEXT(6142, 3, OpcodeClass.BARRIER),
  OpControlBarrierWaitEXT(6143, 3, OpcodeClass.BARRIER),

  OpEmitVertex(218, 0, OpcodeClass.STAGE_EFFECT, Op.EMIT_VERTEX),
  OpEndPrimitive(219, 0, OpcodeClass.STAGE_EFFECT, Op.END_PRIMITIVE),
  OpEmitStreamVertex(220, 1, OpcodeClass.STAGE_EFFECT, Op.EMIT_VERTEX),
  OpEndStreamPrimitive(221, 1, OpcodeClass.STAGE_EFFECT, Op.END_PRIMITIVE),
  OpSetMeshOutputsEXT(5295, 2, OpcodeClass.STAGE_EFFECT, Op.SET_MESH_OUTPUTS),
  OpBeginInvocationInterlockEXT(5364, 0, OpcodeClass.STAGE_EFFECT, Op.BEGIN_INTERLOCK),
  OpEndInvocationInterlockEXT(5365, 0, OpcodeClass.STAGE_EFFECT, Op.END_INTERLOCK),
  OpDemoteToHelperInvocation(5380, 0, OpcodeClass.STAGE_EFFECT, Op.DEMOTE),

  OpIsHelperInvocationEXT(5381, 0, OpcodeClass.STAGE_QUERY),
  OpReadClockKHR(5056, 1, OpcodeClass.STAGE_QUERY),

  OpGroupNonUniformElect(333, 1, OpcodeClass.VOTE),
  OpGroupNonUniformAll(334, 2, OpcodeClass.VOTE, Op.VOTE_ALL),
  OpGroupNonUniformAny(335, 2, OpcodeClass.VOTE, Op.VOTE_ANY),
  OpGroupNonUniformAllEqual(336, 2, OpcodeClass.VOTE),
  OpGroupNonUniformQuadAllKHR(5110, 1, OpcodeClass.VOTE, Op.AND),
  OpGroupNonUniformQuadAnyKHR(5111, 1, OpcodeClass.VOTE, Op.OR),
  OpSubgroupAllKHR(4428, 1, OpcodeClass.VOTE, Op.VOTE_ALL),
  OpSubgroupAnyKHR(4429, 1, OpcodeClass.VOTE, Op.VOTE_ANY),
  OpSubgroupAllEqualKHR(4430, 1, OpcodeClass.VOTE),

  OpRayQueryInitializeKHR(4473, 8, OpcodeClass.RAY_QUERY_EFFECT),
  OpRayQueryTerminateKHR(4474, 1, OpcodeClass.RAY_QUERY_EFFECT),
  OpRayQueryGenerateIntersectionKHR(4475, 2, OpcodeClass.RAY_QUERY_EFFECT),
  OpRayQueryConfirmIntersectionKHR(4476, 1, OpcodeClass.RAY_QUERY_EFFECT),
  OpConvertUToAccelerationStructureKHR(4447, 1, OpcodeClass.RAY_QUERY),
  OpRayQueryProceedKHR(4477, 1, OpcodeClass.RAY_QUERY),
  OpRayQueryGetIntersectionTypeKHR(4479, 2, OpcodeClass.RAY_QUERY),
  OpRayQueryGetIntersectionTriangleVertexPositionsKHR(5340, 2, OpcodeClass.RAY_QUERY),
  OpRayQueryGetRayTMinKHR(6016, 1, OpcodeClass.RAY_QUERY),
  OpRayQueryGetRayFlagsKHR(6017, 1, OpcodeClass.RAY_QUERY),
  OpRayQueryGetIntersectionTKHR(6018, 2, OpcodeClass.RAY_QUERY),
  OpRayQueryGetIntersectionInstanceCustomIndexKHR(6019, 2, OpcodeClass.RAY_QUERY),
  OpRayQueryGetIntersectionInstanceIdKHR(6020, 2, OpcodeClass.RAY_QUERY),
  OpRayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR(
      6021, 2, OpcodeClass.RAY_QUERY),
  OpRayQueryGetIntersectionGeometryIndexKHR(6022, 2, OpcodeClass.RAY_QUERY),
  OpRayQueryGetIntersectionPrimitiveIndexKHR(6023, 2, OpcodeClass.RAY_QUERY),
  OpRayQueryGetIntersectionBarycentricsKHR(6024, 2, OpcodeClass.RAY_QUERY),
  OpRayQueryGetIntersectionFrontFaceKHR(6025, 2, OpcodeClass.RAY_QUERY),
  OpRayQueryGetIntersectionCandidateAABBOpaqueKHR(6026, 1, OpcodeClass.RAY_QUERY),
  OpRayQueryGetIntersectionObjectRayDirectionKHR(6027, 2, OpcodeClass.RAY_QUERY),
  OpRayQueryGetIntersectionObjectRayOriginKHR(6028, 2, OpcodeClass.RAY_QUERY),
  OpRayQueryGetWorldRayDirectionKHR(6029, 1, OpcodeClass.RAY_QUERY),
  OpRayQueryGetWorldRayOriginKHR(6030, 1, OpcodeClass.RAY_QUERY),
  OpRayQueryGetIntersectionObjectToWorldKHR(6031, 2, OpcodeClass.RAY_QUERY),
  OpRayQueryGetIntersectionWorldToObjectKHR(6032, 2, OpcodeClass.RAY_QUERY),

  OpGroupNonUniformBallot(339, 2, OpcodeClass.BALLOT),
  OpGroupNonUniformInverseBallot(340, 2, OpcodeClass.BALLOT),
  OpGroupNonUniformBallotBitExtract(341, 3, OpcodeClass.BALLOT),
  OpGroupNonUniformBallotBitCount(342, 3, OpcodeClass.BALLOT),
  OpGroupNonUniformBallotFindLSB(343, 2, OpcodeClass.BALLOT, Op.FIND_LSB),
  OpGroupNonUniformBallotFindMSB(344, 2, OpcodeClass.BALLOT, Op.UFIND_MSB),
  OpSubgroupBallotKHR(4421, 1, OpcodeClass.BALLOT),

  OpGroupNonUniformBroadcast(337, 3, OpcodeClass.SHUFFLE, Op.READ_LANE),
  OpGroupNonUniformBroadcastFirst(338, 2, OpcodeClass.SHUFFLE, Op.READ_FIRST),
  OpGroupNonUniformShuffle(345, 3, OpcodeClass.SHUFFLE, Op.SHUFFLE),
  OpGroupNonUniformShuffleXor(346, 3, OpcodeClass.SHUFFLE, Op.SHUFFLE),
  OpGroupNonUniformShuffleUp(347, 3, OpcodeClass.SHUFFLE, Op.SHUFFLE),
  OpGroupNonUniformShuffleDown(348, 3, OpcodeClass.SHUFFLE, Op.SHUFFLE),
  OpGroupNonUniformRotateKHR(4431, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.SHUFFLE, Op.SHUFFLE),
  OpGroupNonUniformQuadBroadcast(365, 3, OpcodeClass.SHUFFLE, Op.QUAD_BROADCAST),
  OpGroupNonUniformQuadSwap(366, 3, OpcodeClass.SHUFFLE, Op.QUAD_SWAP),
  OpSubgroupFirstInvocationKHR(4422, 1, OpcodeClass.SHUFFLE, Op.READ_FIRST),
  OpSubgroupReadInvocationKHR(4432, 2, OpcodeClass.SHUFFLE, Op.READ_LANE),

  OpGroupNonUniformIAdd(349, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.REDUCTION, Op.IADD),
  OpGroupNonUniformFAdd(350, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.REDUCTION, Op.FADD),
  OpGroupNonUniformIMul(351, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.REDUCTION, Op.IMUL),
  OpGroupNonUniformFMul(352, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.REDUCTION, Op.FMUL),
  OpGroupNonUniformSMin(353, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.REDUCTION, Op.IMIN),
  OpGroupNonUniformUMin(354, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.REDUCTION, Op.UMIN),
  OpGroupNonUniformFMin(355, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.REDUCTION, Op.FMIN),
  OpGroupNonUniformSMax(356, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.REDUCTION, Op.IMAX),
  OpGroupNonUniformUMax(357, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.REDUCTION, Op.UMAX),
  OpGroupNonUniformFMax(358, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.REDUCTION, Op.FMAX),
  OpGroupNonUniformBitwiseAnd(359, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.REDUCTION, Op.AND),
  OpGroupNonUniformBitwiseOr(360, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.REDUCTION, Op.OR),
  OpGroupNonUniformBitwiseXor(361, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.REDUCTION, Op.XOR),
  OpGroupNonUniformLogicalAnd(362, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.REDUCTION, Op.AND),
  OpGroupNonUniformLogicalOr(363, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.REDUCTION, Op.OR),
  OpGroupNonUniformLogicalXor(364, SpirvOpcode.VARIABLE_COUNT, OpcodeClass.REDUCTION, Op.XOR);

  /** The operand count of an instruction that has optional operands, a list or a string. */
  public static final int VARIABLE_COUNT = -1;

  private static final @Nullable SpirvOpcode[] BY_NUMBER = buildNumberTable();

  public final int number;
  public final int operandCount;
  public final OpcodeClass opcodeClass;
  public final Op op;

  SpirvOpcode(int number, int operandCount, OpcodeClass opcodeClass) {
    this(number, operandCount, opcodeClass, Op.NOP);
  }

  SpirvOpcode(int number, int operandCount, OpcodeClass opcodeClass, Op op) {
    this.number = number;
    this.operandCount = operandCount;
    this.opcodeClass = opcodeClass;
    this.op = op;
  }

  public static boolean isKnown(int number) {
    return number >= 0 && number < BY_NUMBER.length && BY_NUMBER[number] != null;
  }

  public static SpirvOpcode of(int number) {
    SpirvOpcode opcode = number >= 0 && number < BY_NUMBER.length ? BY_NUMBER[number] : null;
    if (opcode == null) {
      throw ShaderException.ofUnsupported("SPIR-V opcode " + Integer.toUnsignedString(number));
    }
    return opcode;
  }

  /**
   * Returns whether the instruction has a data type operand before its pointer or initializer
   * operand.
   */
  public boolean isUntyped() {
    return switch (this) {
      case OpUntypedVariableKHR,
          OpUntypedAccessChainKHR,
          OpUntypedInBoundsAccessChainKHR,
          OpUntypedPtrAccessChainKHR,
          OpUntypedInBoundsPtrAccessChainKHR,
          OpUntypedImageTexelPointerEXT,
          OpUntypedArrayLengthKHR ->
          true;
      default -> false;
    };
  }

  public boolean declaresPointer() {
    return this == OpTypePointer || this == OpTypeUntypedPointerKHR;
  }

  private static @Nullable SpirvOpcode[] buildNumberTable() {
    @Nullable SpirvOpcode[] table = new SpirvOpcode[OpControlBarrierWaitEXT.number + 1];
    for (SpirvOpcode opcode : values()) {
      table[opcode.number] = opcode;
    }
    return table;
  }
}
