<?xml version="1.0" encoding="UTF-8"?>
<!-- Created by libAntimony version v3.3.0 with libSBML version 5.21.2. -->
<sbml xmlns="http://www.sbml.org/sbml/level3/version2/core" level="3" version="2">
  <model metaid="hepalip2" id="hepalip2" name="HepaLip2: hepatic lipid and plasma lipoprotein metabolism" substanceUnits="umol" timeUnits="time_unit" volumeUnits="litre" extentUnits="umol">
    <annotation>
      <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
        <rdf:Description rdf:about="#hepalip2">
          <bqbiol:isDescribedBy>
            <rdf:Bag>
              <rdf:li rdf:resource="http://identifiers.org/doi/10.3389/fbioe.2020.536957"/>
            </rdf:Bag>
          </bqbiol:isDescribedBy>
          <bqbiol:hasTaxon>
            <rdf:Bag>
              <rdf:li rdf:resource="http://identifiers.org/taxonomy/10090"/>
            </rdf:Bag>
          </bqbiol:hasTaxon>
        </rdf:Description>
      </rdf:RDF>
    </annotation>
    <listOfUnitDefinitions>
      <unitDefinition id="time_unit">
        <listOfUnits>
          <unit kind="second" exponent="1" scale="3" multiplier="3.6"/>
        </listOfUnits>
      </unitDefinition>
      <unitDefinition id="umol">
        <listOfUnits>
          <unit kind="mole" exponent="1" scale="-6" multiplier="1"/>
        </listOfUnits>
      </unitDefinition>
      <unitDefinition id="umol_per_L">
        <listOfUnits>
          <unit kind="mole" exponent="1" scale="-6" multiplier="1"/>
          <unit kind="litre" exponent="-1" scale="0" multiplier="1"/>
        </listOfUnits>
      </unitDefinition>
      <unitDefinition id="umol_per_h">
        <listOfUnits>
          <unit kind="mole" exponent="1" scale="-6" multiplier="1"/>
          <unit kind="second" exponent="-1" scale="3" multiplier="3.6"/>
        </listOfUnits>
      </unitDefinition>
      <unitDefinition id="umol_per_L_per_h">
        <listOfUnits>
          <unit kind="mole" exponent="1" scale="-6" multiplier="1"/>
          <unit kind="litre" exponent="-1" scale="0" multiplier="1"/>
          <unit kind="second" exponent="-1" scale="3" multiplier="3.6"/>
        </listOfUnits>
      </unitDefinition>
      <unitDefinition id="per_h">
        <listOfUnits>
          <unit kind="second" exponent="-1" scale="3" multiplier="3.6"/>
        </listOfUnits>
      </unitDefinition>
      <unitDefinition id="nm">
        <listOfUnits>
          <unit kind="metre" exponent="1" scale="-9" multiplier="1"/>
        </listOfUnits>
      </unitDefinition>
      <unitDefinition id="nm3">
        <listOfUnits>
          <unit kind="metre" exponent="3" scale="-9" multiplier="1"/>
        </listOfUnits>
      </unitDefinition>
    </listOfUnitDefinitions>
    <listOfCompartments>
      <compartment metaid="hepalip2.cytosol" id="cytosol" spatialDimensions="3" size="0.001" units="litre" constant="true">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#hepalip2.cytosol">
              <bqbiol:is>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/GO:0005829"/>
                </rdf:Bag>
              </bqbiol:is>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </compartment>
      <compartment metaid="hepalip2.ER" id="ER" spatialDimensions="3" size="0.001" units="litre" constant="true">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#hepalip2.ER">
              <bqbiol:is>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/GO:0005783"/>
                </rdf:Bag>
              </bqbiol:is>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </compartment>
      <compartment metaid="hepalip2.plasma" id="plasma" spatialDimensions="3" size="0.001" units="litre" constant="true">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#hepalip2.plasma">
              <bqbiol:is>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/UBERON:0001969"/>
                </rdf:Bag>
              </bqbiol:is>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </compartment>
    </listOfCompartments>
    <listOfSpecies>
      <species metaid="hepalip2.x1" id="x1" name="hepatic free cholesterol" compartment="cytosol" initialAmount="3.768098" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#hepalip2.x1">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/CHEBI:16113"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="hepalip2.x2" id="x2" name="hepatic cholesteryl ester, cytosol" compartment="cytosol" initialAmount="0.1101894" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#hepalip2.x2">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/CHEBI:17002"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="hepalip2.x3" id="x3" name="hepatic cholesteryl ester, ER" compartment="ER" initialAmount="0.8002896" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#hepalip2.x3">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/CHEBI:17002"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="hepalip2.x4" id="x4" name="hepatic triglyceride, cytosol" compartment="cytosol" initialAmount="11.39612" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#hepalip2.x4">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/CHEBI:17855"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="hepalip2.x5" id="x5" name="hepatic triglyceride, ER" compartment="ER" initialAmount="2.367437" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#hepalip2.x5">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/CHEBI:17855"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="hepalip2.x6" id="x6" name="hepatic de novo triglyceride, cytosol" compartment="cytosol" initialAmount="0.7495083" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#hepalip2.x6">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/CHEBI:17855"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="hepalip2.x7" id="x7" name="hepatic de novo triglyceride, ER" compartment="ER" initialAmount="0.2091841" hasOnlySubstanceUnits="true" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#hepalip2.x7">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/CHEBI:17855"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="hepalip2.x8" id="x8" name="plasma VLDL triglyceride" compartment="plasma" initialConcentration="562.7094" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#hepalip2.x8">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/CHEBI:17855"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="hepalip2.x9" id="x9" name="plasma VLDL cholesterol" compartment="plasma" initialConcentration="141.1248" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#hepalip2.x9">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/CHEBI:16113"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="hepalip2.x10" id="x10" name="plasma HDL cholesterol" compartment="plasma" initialConcentration="1100.273" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#hepalip2.x10">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/CHEBI:16113"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="hepalip2.x11" id="x11" name="plasma free fatty acid" compartment="plasma" initialConcentration="517.1149" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#hepalip2.x11">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/CHEBI:35366"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
    </listOfSpecies>
    <listOfParameters>
      <parameter id="p1" name="cholesterol synthesis" value="10.59" units="umol_per_h" constant="true"/>
      <parameter id="p2" name="cholesterol catabolism" value="2.842" units="per_h" constant="true"/>
      <parameter id="p3" name="esterification, cytosol" value="0.1447" units="per_h" constant="true"/>
      <parameter id="p4" name="ester hydrolysis, cytosol" value="11.62" units="per_h" constant="true"/>
      <parameter id="p5" name="esterification, ER" value="0.1972" units="per_h" constant="true"/>
      <parameter id="p6" name="ester hydrolysis, ER" value="0.1585" units="per_h" constant="true"/>
      <parameter id="p7" name="lipogenesis, cytosol" value="0.4569" units="umol_per_h" constant="true"/>
      <parameter id="p10" name="lipogenesis, ER" value="0.1064" units="umol_per_h" constant="true"/>
      <parameter id="p8" name="TG catabolism" value="0.2517" units="per_h" constant="true"/>
      <parameter id="p9" name="TG transfer, ER to cytosol" value="0.1985" units="per_h" constant="true"/>
      <parameter id="p11" name="TG transfer, cytosol to ER" value="0.4133" units="per_h" constant="true"/>
      <parameter id="p12" name="hepatic FFA uptake" value="24.54" units="per_h" constant="true"/>
      <parameter id="p13" name="FFA release" value="12690" units="umol_per_L_per_h" constant="true"/>
      <parameter id="p14" name="VLDL-TG loading" value="1.791" units="per_h" constant="true"/>
      <parameter id="p15" name="VLDL-CE loading" value="0.77" units="per_h" constant="true"/>
      <parameter id="p16" name="particle uptake, liver" value="4.354" units="per_h" constant="true"/>
      <parameter id="p17" name="particle uptake, periphery" value="0.01251" units="per_h" constant="true"/>
      <parameter id="p18" name="TG hydrolysis, liver" value="0.7614" units="per_h" constant="true"/>
      <parameter id="p19" name="TG hydrolysis, periphery" value="3.073" units="per_h" constant="true"/>
      <parameter id="p20" name="HDL-C formation" value="120.7" units="umol_per_L_per_h" constant="true"/>
      <parameter id="p21" name="hepatic HDL-C uptake" value="0.1097" units="per_h" constant="true"/>
      <parameter id="p22" name="VLDL particle secretion" value="4.912e-06" units="umol_per_h" constant="true"/>
      <parameter id="core_volume" units="nm3" constant="false"/>
      <parameter id="y10" name="VLDL-TG production" units="umol_per_h" constant="false"/>
      <parameter id="shell_thickness" value="2" units="nm" constant="true"/>
      <parameter id="baseline_catabolic_rate" units="per_h" constant="true"/>
      <parameter id="y1" name="hepatic triglyceride" units="umol" constant="false"/>
      <parameter id="y2" name="hepatic cholesteryl ester" units="umol" constant="false"/>
      <parameter id="y3" name="hepatic free cholesterol" units="umol" constant="false"/>
      <parameter id="y4" name="plasma total cholesterol" units="umol_per_L" constant="false"/>
      <parameter id="y5" name="plasma HDL cholesterol" units="umol_per_L" constant="false"/>
      <parameter id="y6" name="plasma triglyceride" units="umol_per_L" constant="false"/>
      <parameter id="y7" name="plasma free fatty acid" units="umol_per_L" constant="false"/>
      <parameter id="y8" name="VLDL TG/C ratio" units="dimensionless" constant="false"/>
      <parameter id="y9" name="VLDL diameter" units="nm" constant="false"/>
      <parameter id="y11" name="VLDL catabolic rate, relative to baseline" units="dimensionless" constant="false"/>
      <parameter id="y12" name="de novo fraction of hepatic TG" units="dimensionless" constant="false"/>
      <parameter id="y13" name="hepatic HDL-C uptake" units="umol_per_h" constant="false"/>
      <parameter id="y14" name="cytosolic over ER triglyceride" units="dimensionless" constant="false"/>
      <parameter id="y15" name="cytosolic over ER lipogenesis" units="dimensionless" constant="false"/>
    </listOfParameters>
    <listOfInitialAssignments>
      <initialAssignment symbol="baseline_catabolic_rate">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <plus/>
            <ci> p16 </ci>
            <ci> p17 </ci>
          </apply>
        </math>
      </initialAssignment>
    </listOfInitialAssignments>
    <listOfRules>
      <assignmentRule variable="core_volume">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <divide/>
            <apply>
              <times/>
              <apply>
                <divide/>
                <apply>
                  <plus/>
                  <apply>
                    <times/>
                    <cn> 946.8384 </cn>
                    <ci> y10 </ci>
                  </apply>
                  <apply>
                    <times/>
                    <cn> 685.4782 </cn>
                    <ci> p15 </ci>
                    <ci> x3 </ci>
                  </apply>
                </apply>
                <ci> p22 </ci>
              </apply>
              <cn type="e-notation"> 1 <sep/> 21 </cn>
            </apply>
            <cn type="e-notation"> 6.02214179 <sep/> 23 </cn>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="y10">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <times/>
            <ci> p14 </ci>
            <apply>
              <plus/>
              <ci> x5 </ci>
              <ci> x7 </ci>
            </apply>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="y1">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <plus/>
            <ci> x4 </ci>
            <ci> x5 </ci>
            <ci> x6 </ci>
            <ci> x7 </ci>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="y2">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <plus/>
            <ci> x2 </ci>
            <ci> x3 </ci>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="y3">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <ci> x1 </ci>
        </math>
      </assignmentRule>
      <assignmentRule variable="y4">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <plus/>
            <ci> x9 </ci>
            <ci> x10 </ci>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="y5">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <ci> x10 </ci>
        </math>
      </assignmentRule>
      <assignmentRule variable="y6">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <ci> x8 </ci>
        </math>
      </assignmentRule>
      <assignmentRule variable="y7">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <ci> x11 </ci>
        </math>
      </assignmentRule>
      <assignmentRule variable="y8">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <divide/>
            <ci> y10 </ci>
            <apply>
              <times/>
              <ci> p15 </ci>
              <ci> x3 </ci>
            </apply>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="y9">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <times/>
            <cn type="integer"> 2 </cn>
            <apply>
              <plus/>
              <apply>
                <power/>
                <apply>
                  <divide/>
                  <apply>
                    <times/>
                    <cn type="integer"> 3 </cn>
                    <ci> core_volume </ci>
                  </apply>
                  <apply>
                    <times/>
                    <cn type="integer"> 4 </cn>
                    <pi/>
                  </apply>
                </apply>
                <cn type="rational"> 1 <sep/> 3 </cn>
              </apply>
              <ci> shell_thickness </ci>
            </apply>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="y11">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <divide/>
            <apply>
              <plus/>
              <ci> p16 </ci>
              <ci> p17 </ci>
            </apply>
            <ci> baseline_catabolic_rate </ci>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="y12">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <divide/>
            <apply>
              <plus/>
              <ci> x6 </ci>
              <ci> x7 </ci>
            </apply>
            <ci> y1 </ci>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="y13">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <times/>
            <ci> plasma </ci>
            <ci> p21 </ci>
            <ci> x10 </ci>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="y14">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <divide/>
            <apply>
              <plus/>
              <ci> x4 </ci>
              <ci> x6 </ci>
            </apply>
            <apply>
              <plus/>
              <ci> x5 </ci>
              <ci> x7 </ci>
            </apply>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="y15">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <divide/>
            <ci> p7 </ci>
            <ci> p10 </ci>
          </apply>
        </math>
      </assignmentRule>
    </listOfRules>
    <listOfReactions>
      <reaction id="cholesterol_synthesis" reversible="false">
        <listOfProducts>
          <speciesReference species="x1" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <ci> p1 </ci>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="cholesterol_catabolism" reversible="false">
        <listOfReactants>
          <speciesReference species="x1" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> p2 </ci>
              <ci> x1 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="esterification_cytosol" reversible="false">
        <listOfReactants>
          <speciesReference species="x1" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="x2" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> p3 </ci>
              <ci> x1 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="ester_hydrolysis_cytosol" reversible="false">
        <listOfReactants>
          <speciesReference species="x2" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="x1" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> p4 </ci>
              <ci> x2 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="esterification_ER" reversible="false">
        <listOfReactants>
          <speciesReference species="x1" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="x3" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> p5 </ci>
              <ci> x1 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="ester_hydrolysis_ER" reversible="false">
        <listOfReactants>
          <speciesReference species="x3" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="x1" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> p6 </ci>
              <ci> x3 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="lipogenesis_cytosol" reversible="false">
        <listOfProducts>
          <speciesReference species="x6" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <ci> p7 </ci>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="lipogenesis_ER" reversible="false">
        <listOfProducts>
          <speciesReference species="x7" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <ci> p10 </ci>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="TG_catabolism" reversible="false">
        <listOfReactants>
          <speciesReference species="x4" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> p8 </ci>
              <ci> x4 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="new_TG_catabolism" reversible="false">
        <listOfReactants>
          <speciesReference species="x6" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> p8 </ci>
              <ci> x6 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="TG_to_cytosol" reversible="false">
        <listOfReactants>
          <speciesReference species="x5" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="x4" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> p9 </ci>
              <ci> x5 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="new_TG_to_cytosol" reversible="false">
        <listOfReactants>
          <speciesReference species="x7" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="x6" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> p9 </ci>
              <ci> x7 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="TG_to_ER" reversible="false">
        <listOfReactants>
          <speciesReference species="x4" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="x5" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> p11 </ci>
              <ci> x4 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="new_TG_to_ER" reversible="false">
        <listOfReactants>
          <speciesReference species="x6" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="x7" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> p11 </ci>
              <ci> x6 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="FFA_uptake" reversible="false">
        <listOfReactants>
          <speciesReference species="x11" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="x4" stoichiometry="0.333333333333333" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> plasma </ci>
              <ci> p12 </ci>
              <ci> x11 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="FFA_release" reversible="false">
        <listOfProducts>
          <speciesReference species="x11" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> plasma </ci>
              <ci> p13 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="TG_secretion" reversible="false">
        <listOfReactants>
          <speciesReference species="x5" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="x8" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> p14 </ci>
              <ci> x5 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="new_TG_secretion" reversible="false">
        <listOfReactants>
          <speciesReference species="x7" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="x8" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> p14 </ci>
              <ci> x7 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="CE_secretion" reversible="false">
        <listOfReactants>
          <speciesReference species="x3" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="x9" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> p15 </ci>
              <ci> x3 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="TG_uptake_liver" reversible="false">
        <listOfReactants>
          <speciesReference species="x8" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="x4" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> plasma </ci>
              <ci> p16 </ci>
              <ci> x8 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="CE_uptake_liver" reversible="false">
        <listOfReactants>
          <speciesReference species="x9" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="x2" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> plasma </ci>
              <ci> p16 </ci>
              <ci> x9 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="TG_uptake_periphery" reversible="false">
        <listOfReactants>
          <speciesReference species="x8" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> plasma </ci>
              <ci> p17 </ci>
              <ci> x8 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="CE_uptake_periphery" reversible="false">
        <listOfReactants>
          <speciesReference species="x9" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> plasma </ci>
              <ci> p17 </ci>
              <ci> x9 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="TG_hydrolysis_liver" reversible="false">
        <listOfReactants>
          <speciesReference species="x8" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="x4" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> plasma </ci>
              <ci> p18 </ci>
              <ci> x8 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="TG_hydrolysis_periphery" reversible="false">
        <listOfReactants>
          <speciesReference species="x8" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> plasma </ci>
              <ci> p19 </ci>
              <ci> x8 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="HDL_formation" reversible="false">
        <listOfProducts>
          <speciesReference species="x10" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> plasma </ci>
              <ci> p20 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="HDL_uptake" reversible="false">
        <listOfReactants>
          <speciesReference species="x10" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="x2" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> plasma </ci>
              <ci> p21 </ci>
              <ci> x10 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
    </listOfReactions>
  </model>
</sbml>
