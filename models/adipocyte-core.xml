<?xml version="1.0" encoding="UTF-8"?>
<!-- Created by libAntimony version v3.3.0 with libSBML version 5.21.2. -->
<sbml xmlns="http://www.sbml.org/sbml/level3/version2/core" level="3" version="2">
  <model metaid="adipocyte_core" id="adipocyte_core" name="Adipocyte core: insulin signalling, glucose uptake, lipolysis and adiponectin release" substanceUnits="dimensionless" timeUnits="minute" volumeUnits="dimensionless" extentUnits="dimensionless">
    <notes>
      <body xmlns="http://www.w3.org/1999/xhtml">
        <p>As it stands, the model gets 10 nM insulin and 0.05 mM glucose after 10 min: simulate 70 min. For the resting state of the paper set rest = 500. For type 2 diabetes set t2d_onset = 500 and rest = 1000. </p>
      </body>
    </notes>
    <annotation>
      <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
        <rdf:Description rdf:about="#adipocyte_core">
          <bqbiol:isDescribedBy>
            <rdf:Bag>
              <rdf:li rdf:resource="http://identifiers.org/doi/10.1038/s41540-023-00282-9"/>
            </rdf:Bag>
          </bqbiol:isDescribedBy>
          <bqbiol:hasTaxon>
            <rdf:Bag>
              <rdf:li rdf:resource="http://identifiers.org/taxonomy/9606"/>
            </rdf:Bag>
          </bqbiol:hasTaxon>
        </rdf:Description>
      </rdf:RDF>
    </annotation>
    <listOfUnitDefinitions>
      <unitDefinition id="percent">
        <listOfUnits>
          <unit kind="dimensionless" exponent="1" scale="-2" multiplier="1"/>
        </listOfUnits>
      </unitDefinition>
      <unitDefinition id="mM">
        <listOfUnits>
          <unit kind="mole" exponent="1" scale="-3" multiplier="1"/>
          <unit kind="litre" exponent="-1" scale="0" multiplier="1"/>
        </listOfUnits>
      </unitDefinition>
      <unitDefinition id="uM">
        <listOfUnits>
          <unit kind="mole" exponent="1" scale="-6" multiplier="1"/>
          <unit kind="litre" exponent="-1" scale="0" multiplier="1"/>
        </listOfUnits>
      </unitDefinition>
      <unitDefinition id="nM">
        <listOfUnits>
          <unit kind="mole" exponent="1" scale="-9" multiplier="1"/>
          <unit kind="litre" exponent="-1" scale="0" multiplier="1"/>
        </listOfUnits>
      </unitDefinition>
      <unitDefinition id="minute">
        <listOfUnits>
          <unit kind="second" exponent="1" scale="1" multiplier="6"/>
        </listOfUnits>
      </unitDefinition>
      <unitDefinition id="mM_per_percent_per_min">
        <listOfUnits>
          <unit kind="mole" exponent="1" scale="-3" multiplier="1"/>
          <unit kind="litre" exponent="-1" scale="0" multiplier="1"/>
          <unit kind="dimensionless" exponent="-1" scale="-2" multiplier="1"/>
          <unit kind="second" exponent="-1" scale="1" multiplier="6"/>
        </listOfUnits>
      </unitDefinition>
      <unitDefinition id="per_mM2_per_min">
        <listOfUnits>
          <unit kind="mole" exponent="-2" scale="-3" multiplier="1"/>
          <unit kind="litre" exponent="2" scale="0" multiplier="1"/>
          <unit kind="second" exponent="-1" scale="1" multiplier="6"/>
        </listOfUnits>
      </unitDefinition>
      <unitDefinition id="per_mM_per_min">
        <listOfUnits>
          <unit kind="mole" exponent="-1" scale="-3" multiplier="1"/>
          <unit kind="litre" exponent="1" scale="0" multiplier="1"/>
          <unit kind="second" exponent="-1" scale="1" multiplier="6"/>
        </listOfUnits>
      </unitDefinition>
      <unitDefinition id="per_min">
        <listOfUnits>
          <unit kind="second" exponent="-1" scale="1" multiplier="6"/>
        </listOfUnits>
      </unitDefinition>
      <unitDefinition id="per_nM_per_min">
        <listOfUnits>
          <unit kind="mole" exponent="-1" scale="-9" multiplier="1"/>
          <unit kind="litre" exponent="1" scale="0" multiplier="1"/>
          <unit kind="second" exponent="-1" scale="1" multiplier="6"/>
        </listOfUnits>
      </unitDefinition>
      <unitDefinition id="per_percent_per_min">
        <listOfUnits>
          <unit kind="dimensionless" exponent="-1" scale="-2" multiplier="1"/>
          <unit kind="second" exponent="-1" scale="1" multiplier="6"/>
        </listOfUnits>
      </unitDefinition>
      <unitDefinition id="per_percent_per_uM_per_min">
        <listOfUnits>
          <unit kind="dimensionless" exponent="-1" scale="-2" multiplier="1"/>
          <unit kind="mole" exponent="-1" scale="-6" multiplier="1"/>
          <unit kind="litre" exponent="1" scale="0" multiplier="1"/>
          <unit kind="second" exponent="-1" scale="1" multiplier="6"/>
        </listOfUnits>
      </unitDefinition>
      <unitDefinition id="per_uM_per_min">
        <listOfUnits>
          <unit kind="mole" exponent="-1" scale="-6" multiplier="1"/>
          <unit kind="litre" exponent="1" scale="0" multiplier="1"/>
          <unit kind="second" exponent="-1" scale="1" multiplier="6"/>
        </listOfUnits>
      </unitDefinition>
      <unitDefinition id="percent_per_mM2_per_min">
        <listOfUnits>
          <unit kind="dimensionless" exponent="1" scale="-2" multiplier="1"/>
          <unit kind="mole" exponent="-2" scale="-3" multiplier="1"/>
          <unit kind="litre" exponent="2" scale="0" multiplier="1"/>
          <unit kind="second" exponent="-1" scale="1" multiplier="6"/>
        </listOfUnits>
      </unitDefinition>
      <unitDefinition id="cell_size">
        <listOfUnits>
          <unit kind="dimensionless" exponent="1" scale="0" multiplier="1"/>
        </listOfUnits>
      </unitDefinition>
      <unitDefinition id="percent_per_min"/>
      <unitDefinition id="percent_cell_size">
        <listOfUnits>
          <unit kind="dimensionless" exponent="1" scale="-2" multiplier="1"/>
          <unit kind="dimensionless" exponent="1" scale="0" multiplier="1"/>
        </listOfUnits>
      </unitDefinition>
      <unitDefinition id="mM_cell_size">
        <listOfUnits>
          <unit kind="mole" exponent="1" scale="-3" multiplier="1"/>
          <unit kind="litre" exponent="-1" scale="0" multiplier="1"/>
          <unit kind="dimensionless" exponent="1" scale="0" multiplier="1"/>
        </listOfUnits>
      </unitDefinition>
    </listOfUnitDefinitions>
    <listOfCompartments>
      <compartment metaid="adipocyte_core.cell" id="cell" name="adipocyte" spatialDimensions="3" size="1" units="cell_size" constant="true">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.cell">
              <bqbiol:is>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/CL:0000136"/>
                </rdf:Bag>
              </bqbiol:is>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </compartment>
    </listOfCompartments>
    <listOfSpecies>
      <species metaid="adipocyte_core.IR" id="IR" name="insulin receptor" compartment="cell" initialConcentration="100" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.IR">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/P06213"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.IR_YP" id="IR_YP" name="insulin receptor, pTyr" compartment="cell" initialConcentration="0" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.IR_YP">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/P06213"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.IRins" id="IRins" name="insulin receptor with bound insulin" compartment="cell" initialConcentration="0" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.IRins">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/P06213"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.IRi_YP" id="IRi_YP" name="internalised insulin receptor, pTyr" compartment="cell" initialConcentration="0" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.IRi_YP">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/P06213"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.IRi" id="IRi" name="internalised insulin receptor" compartment="cell" initialConcentration="0" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.IRi">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/P06213"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.IRS1" id="IRS1" compartment="cell" initialConcentration="100" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.IRS1">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/P35568"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.IRS1_YP" id="IRS1_YP" name="IRS1, pTyr" compartment="cell" initialConcentration="0" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.IRS1_YP">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/P35568"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.IRS1_YP_S307P" id="IRS1_YP_S307P" name="IRS1, pTyr and pSer307" compartment="cell" initialConcentration="0" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.IRS1_YP_S307P">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/P35568"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.IRS1_S307P" id="IRS1_S307P" name="IRS1, pSer307" compartment="cell" initialConcentration="0" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.IRS1_S307P">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/P35568"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.X" id="X" name="unidentified feedback protein" compartment="cell" initialConcentration="100" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.X">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/CHEBI:36080"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.X_P" id="X_P" name="unidentified feedback protein, active" compartment="cell" initialConcentration="0" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.X_P">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/CHEBI:36080"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.PKB" id="PKB" name="PKB (Akt)" compartment="cell" initialConcentration="100" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.PKB">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/P31751"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.PKB_S308P" id="PKB_S308P" name="PKB, pThr308" compartment="cell" initialConcentration="0" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.PKB_S308P">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/P31751"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.PKB_T473P" id="PKB_T473P" name="PKB, pSer473" compartment="cell" initialConcentration="0" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.PKB_T473P">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/P31751"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.PKB_S308P_T473P" id="PKB_S308P_T473P" name="PKB, pThr308 and pSer473" compartment="cell" initialConcentration="0" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.PKB_S308P_T473P">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/P31751"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.mTORC1" id="mTORC1" compartment="cell" initialConcentration="100" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.mTORC1">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/GO:0031931"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.mTORC1a" id="mTORC1a" name="mTORC1, active" compartment="cell" initialConcentration="0" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.mTORC1a">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/GO:0031931"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.mTORC2" id="mTORC2" compartment="cell" initialConcentration="100" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.mTORC2">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/GO:0031932"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.mTORC2a" id="mTORC2a" name="mTORC2, active" compartment="cell" initialConcentration="0" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.mTORC2a">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/GO:0031932"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.AS160" id="AS160" compartment="cell" initialConcentration="100" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.AS160">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/O60343"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.AS160_T642P" id="AS160_T642P" name="AS160, pThr642" compartment="cell" initialConcentration="0" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.AS160_T642P">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/O60343"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.GLUT4m" id="GLUT4m" name="GLUT4 in the plasma membrane" compartment="cell" initialConcentration="0" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.GLUT4m">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/P14672"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.GLUT4" id="GLUT4" name="GLUT4 inside the cell" compartment="cell" initialConcentration="100" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.GLUT4">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/P14672"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.GLUCOSE" id="GLUCOSE" name="glucose taken up" compartment="cell" initialConcentration="0" substanceUnits="dimensionless" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.GLUCOSE">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/CHEBI:17234"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.S6K" id="S6K" name="S6 kinase" compartment="cell" initialConcentration="100" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.S6K">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/P23443"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.S6K_T389P" id="S6K_T389P" name="S6 kinase, pThr389" compartment="cell" initialConcentration="0" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.S6K_T389P">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/P23443"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.S6" id="S6" name="ribosomal protein S6" compartment="cell" initialConcentration="100" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.S6">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/P62753"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.S6_S235_S236P" id="S6_S235_S236P" name="ribosomal protein S6, pSer235/236" compartment="cell" initialConcentration="0" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.S6_S235_S236P">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/P62753"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.ERK" id="ERK" name="ERK1/2" compartment="cell" initialConcentration="100" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.ERK">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/P27361"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.ERK_T202_Y204P" id="ERK_T202_Y204P" name="ERK1/2, pThr202/pTyr204" compartment="cell" initialConcentration="0" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.ERK_T202_Y204P">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/P27361"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.seqERK" id="seqERK" name="ERK1/2, sequestered" compartment="cell" initialConcentration="0" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.seqERK">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/P27361"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.Elk1" id="Elk1" compartment="cell" initialConcentration="100" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.Elk1">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/P19419"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.Elk1_S383P" id="Elk1_S383P" name="Elk1, pSer383" compartment="cell" initialConcentration="0" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.Elk1_S383P">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/P19419"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.FOXO" id="FOXO" name="FOXO1" compartment="cell" initialConcentration="100" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.FOXO">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/Q12778"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.FOXO_S256P" id="FOXO_S256P" name="FOXO1, pSer256" compartment="cell" initialConcentration="0" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.FOXO_S256P">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/Q12778"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.cAMP" id="cAMP" compartment="cell" initialConcentration="0" substanceUnits="mM_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.cAMP">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/CHEBI:17489"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.BETA2" id="BETA2" name="beta-2 adrenergic receptor" compartment="cell" initialConcentration="100" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.BETA2">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/P07550"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.BETA2a" id="BETA2a" name="beta-2 adrenergic receptor, active" compartment="cell" initialConcentration="0" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.BETA2a">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/P07550"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.ALPHA" id="ALPHA" name="alpha-2 adrenergic receptor" compartment="cell" initialConcentration="80" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.ALPHA">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/P08913"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.ALPHAa" id="ALPHAa" name="alpha-2 adrenergic receptor, active" compartment="cell" initialConcentration="20" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.ALPHAa">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/P08913"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.AC" id="AC" name="adenylyl cyclase" compartment="cell" initialConcentration="80" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.AC">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/ec-code/4.6.1.1"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.ACa" id="ACa" name="adenylyl cyclase, active" compartment="cell" initialConcentration="20" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.ACa">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/ec-code/4.6.1.1"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.PDE3B" id="PDE3B" name="phosphodiesterase 3B" compartment="cell" initialConcentration="80" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.PDE3B">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/Q13370"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.PDE3Ba" id="PDE3Ba" name="phosphodiesterase 3B, active" compartment="cell" initialConcentration="20" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.PDE3Ba">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/Q13370"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.HSL" id="HSL" name="hormone-sensitive lipase" compartment="cell" initialConcentration="80" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.HSL">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/Q05469"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.HSLp" id="HSLp" name="hormone-sensitive lipase, phosphorylated" compartment="cell" initialConcentration="20" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.HSLp">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/Q05469"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.Gly" id="Gly" name="glycerol" compartment="cell" initialConcentration="0" substanceUnits="dimensionless" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.Gly">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/CHEBI:17754"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.FA" id="FA" name="fatty acids" compartment="cell" initialConcentration="0" substanceUnits="dimensionless" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.FA">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/CHEBI:35366"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.BETA3" id="BETA3" name="beta-3 adrenergic receptor" compartment="cell" initialConcentration="100" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.BETA3">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/P13945"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.BETA3a" id="BETA3a" name="beta-3 adrenergic receptor, active" compartment="cell" initialConcentration="0" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.BETA3a">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/P13945"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.BETA3de" id="BETA3de" name="beta-3 adrenergic receptor, desensitised" compartment="cell" initialConcentration="0" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.BETA3de">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/P13945"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.Ca" id="Ca" name="calcium" compartment="cell" initialConcentration="0" substanceUnits="mM_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.Ca">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/CHEBI:29108"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.ATP" id="ATP" compartment="cell" initialConcentration="0" substanceUnits="mM_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.ATP">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/CHEBI:15422"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.Rel" id="Rel" name="releasable vesicles" compartment="cell" initialConcentration="1" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.Rel">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/GO:0099503"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.PM" id="PM" name="vesicles at the plasma membrane" compartment="cell" initialConcentration="0" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.PM">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/GO:0099503"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.Endo" id="Endo" name="endocytic vesicles" compartment="cell" initialConcentration="0" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.Endo">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/GO:0030139"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.Adiponectin" id="Adiponectin" name="released adiponectin" compartment="cell" initialConcentration="0" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.Adiponectin">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/uniprot/Q15848"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.pipCa" id="pipCa" name="calcium in the pipette" compartment="cell" initialConcentration="0" substanceUnits="mM_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.pipCa">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/CHEBI:29108"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.pipATP" id="pipATP" name="ATP in the pipette" compartment="cell" initialConcentration="0" substanceUnits="mM_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.pipATP">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/CHEBI:15422"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.pipcAMP" id="pipcAMP" name="cAMP in the pipette" compartment="cell" initialConcentration="0" substanceUnits="mM_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.pipcAMP">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/CHEBI:17489"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
      <species metaid="adipocyte_core.Res" id="Res" name="reserve vesicles" compartment="cell" initialConcentration="99" substanceUnits="percent_cell_size" hasOnlySubstanceUnits="false" boundaryCondition="true" constant="false">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#adipocyte_core.Res">
              <bqbiol:isVersionOf>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/GO:0099503"/>
                </rdf:Bag>
              </bqbiol:isVersionOf>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </species>
    </listOfSpecies>
    <listOfParameters>
      <parameter id="kG1a" value="0.125007107794917" units="per_nM_per_min" constant="true"/>
      <parameter id="ins" name="insulin" value="0" units="nM" constant="false"/>
      <parameter id="kG1basal" value="0.000225259846740274" units="per_min" constant="true"/>
      <parameter id="kG1c" value="0.172237950038057" units="per_min" constant="true"/>
      <parameter id="kG1d" value="999965.219065764" units="per_min" constant="true"/>
      <parameter id="kG1f" value="20.2666825871186" units="per_percent_per_min" constant="true"/>
      <parameter id="kG1g" value="3.13324991855241e-08" units="per_min" constant="true"/>
      <parameter id="kG1r" value="6.4661542080886" units="per_min" constant="true"/>
      <parameter id="kG2a" value="72.938476162661" units="per_percent_per_min" constant="true"/>
      <parameter id="kG2b" value="3744.78835810046" units="per_min" constant="true"/>
      <parameter id="kG2c" value="2002.41146697057" units="per_percent_per_min" constant="true"/>
      <parameter id="feedback_left" units="dimensionless" constant="false"/>
      <parameter id="kG2d" value="4.8512367103825" units="per_min" constant="true"/>
      <parameter id="kG2f" value="0.913266744857981" units="per_min" constant="true"/>
      <parameter id="kG2basal" value="0.0717079595760245" units="per_min" constant="true"/>
      <parameter id="kG2g" value="0.287903164732807" units="per_min" constant="true"/>
      <parameter id="kG3a" value="85.991845092322" units="per_percent_per_min" constant="true"/>
      <parameter id="kG3b" value="0.104518505135596" units="per_min" constant="true"/>
      <parameter id="kG4a" value="673.282503463007" units="per_percent_per_min" constant="true"/>
      <parameter id="kG4b" value="96156.5720278825" units="per_min" constant="true"/>
      <parameter id="kG4c" value="6151.06700503784" units="per_percent_per_min" constant="true"/>
      <parameter id="kG4e" value="0.04841929288339" units="per_percent_per_min" constant="true"/>
      <parameter id="kG4f" value="7.30320044650036" units="per_min" constant="true"/>
      <parameter id="kG4h" value="0.0917780597557783" units="per_min" constant="true"/>
      <parameter id="kG5a1" value="2.92009895544218" units="per_percent_per_min" constant="true"/>
      <parameter id="kG5a2" value="13540.3628271132" units="per_percent_per_min" constant="true"/>
      <parameter id="kG5b" value="23.1839606353761" units="per_min" constant="true"/>
      <parameter id="kG5c" value="6.33303052081277" units="per_percent_per_min" constant="true"/>
      <parameter id="kL1a" value="6.50664768245316" units="per_mM_per_min" constant="true"/>
      <parameter id="kG5d" value="0.148507718409775" units="per_min" constant="true"/>
      <parameter id="kG6a1" value="0.191980039930573" units="per_percent_per_min" constant="true"/>
      <parameter id="kG6a2" value="1.05134141600843e-07" units="per_percent_per_min" constant="true"/>
      <parameter id="kG6b" value="0.233676495634277" units="per_min" constant="true"/>
      <parameter id="kG7a" value="2.63087287089411e-06" units="per_percent_per_min" constant="true"/>
      <parameter id="kG7b" value="1632.99549019402" units="per_min" constant="true"/>
      <parameter id="kG8" value="38194.8792741073" units="per_percent_per_min" constant="true"/>
      <parameter id="gluc" name="glucose in the medium" value="0" units="mM" constant="false"/>
      <parameter id="kGmG4" value="11.0709220858227" units="mM" constant="true"/>
      <parameter id="kGglut1" value="0.0208047922602138" units="per_min" constant="true"/>
      <parameter id="kGmG1" value="0.884015779787114" units="mM" constant="true"/>
      <parameter id="kG9a" value="1.17863143971626e-06" units="per_percent_per_min" constant="true"/>
      <parameter id="kG9b" value="0.0494026596061745" units="per_min" constant="true"/>
      <parameter id="kG9c1" value="0.417390500082094" units="per_percent_per_min" constant="true"/>
      <parameter id="kG9c2" value="0.0190377766845137" units="per_percent_per_min" constant="true"/>
      <parameter id="kG9d" value="0.0326622549998516" units="per_min" constant="true"/>
      <parameter id="kG10basal" value="0.00954296166509126" units="per_min" constant="true"/>
      <parameter id="kG10a1" value="2.45297180995074e-07" units="per_percent_per_min" constant="true"/>
      <parameter id="kG10a2" value="0.000834068360884386" units="per_percent_per_min" constant="true"/>
      <parameter id="kG10b" value="0.185141495671395" units="per_min" constant="true"/>
      <parameter id="kG10c" value="0.000255724896649798" units="per_min" constant="true"/>
      <parameter id="kG11a" value="9.25950164524051e-08" units="per_percent_per_min" constant="true"/>
      <parameter id="kG11b" value="0.391234963117034" units="per_min" constant="true"/>
      <parameter id="kG12a1" value="1032.77182432578" units="per_min" constant="true"/>
      <parameter id="kG12a2" value="493103.198861016" units="per_min" constant="true"/>
      <parameter id="kGm12" value="17943.0788737368" units="percent" constant="true"/>
      <parameter id="kG12b" value="19.9974210734045" units="per_min" constant="true"/>
      <parameter id="kL4a" value="0.0114148419704447" units="per_uM_per_min" constant="true"/>
      <parameter id="iso" name="isoprenaline" value="0" units="uM" constant="false"/>
      <parameter id="isoscale" value="11.9999956841627" units="dimensionless" constant="true"/>
      <parameter id="epi" name="adrenaline" value="0" units="uM" constant="false"/>
      <parameter id="kL4a2" value="0.000231216680895543" units="per_min" constant="true"/>
      <parameter id="kL4b" value="2.10597982509855" units="per_min" constant="true"/>
      <parameter id="kL3a" value="146.949617649338" units="per_percent_per_uM_per_min" constant="true"/>
      <parameter id="Ins_3" units="percent" constant="false"/>
      <parameter id="kL3a2" value="257.651048549385" units="per_min" constant="true"/>
      <parameter id="phe_effect" value="0.88911649496896" units="dimensionless" constant="true"/>
      <parameter id="phe" name="phentolamine present" value="0" units="dimensionless" constant="false"/>
      <parameter id="kL3b" value="2613.92625128727" units="per_min" constant="true"/>
      <parameter id="kL2a" value="0.0201726983114495" units="per_percent_per_min" constant="true"/>
      <parameter id="kL2b" value="0.0151333476123479" units="per_percent_per_min" constant="true"/>
      <parameter id="Ins_2" units="percent" constant="false"/>
      <parameter id="kL5a" value="0.25653545529222" units="per_percent_per_min" constant="true"/>
      <parameter id="kL5b" value="7.57626363331874" units="per_percent_per_min" constant="true"/>
      <parameter id="kL6a" value="0.0843952293602381" units="mM_per_percent_per_min" constant="true"/>
      <parameter id="kL6b" value="0.0230842948996634" units="per_percent_per_min" constant="true"/>
      <parameter id="kL7a" value="905.923531446052" units="per_mM_per_min" constant="true"/>
      <parameter id="kL7b" value="12.935034278924" units="per_min" constant="true"/>
      <parameter id="kL8a" value="263.49464805739" units="per_percent_per_min" constant="true"/>
      <parameter id="in_vivo" name="in tissue, with clearance and drift" value="0" units="dimensionless" constant="true"/>
      <parameter id="kLclear" value="0.0367464806512606" units="per_min" constant="true"/>
      <parameter id="kL8c" value="0.0255074452210737" units="per_min" constant="true"/>
      <parameter id="reesterification_left" units="dimensionless" constant="false"/>
      <parameter id="kADiffcAMP" value="0.271040533025751" units="per_min" constant="true"/>
      <parameter id="pip" name="pipette open" value="0" units="dimensionless" constant="false"/>
      <parameter id="kADiffCa" value="16416.7405346518" units="per_min" constant="true"/>
      <parameter id="kADiffATP" value="0.496748267127916" units="per_min" constant="true"/>
      <parameter id="kA4a" value="17383.6523113677" units="per_uM_per_min" constant="true"/>
      <parameter id="kACL" value="2.48740175628082e-05" units="dimensionless" constant="true"/>
      <parameter id="CL" name="CL 316243" value="0" units="uM" constant="false"/>
      <parameter id="kA4b" value="2.83437595250096" units="per_min" constant="true"/>
      <parameter id="kA4c" value="1.00005742583237e-08" units="per_min" constant="true"/>
      <parameter id="kA5a" value="3.25593367327975" units="per_min" constant="true"/>
      <parameter id="kAdegcAMP" value="1.82691369665831e-06" units="per_min" constant="true"/>
      <parameter id="kAremCa" value="4.83288898538802e-05" units="per_min" constant="true"/>
      <parameter id="kAdegATP" value="0.243472436722329" units="per_min" constant="true"/>
      <parameter id="kAm" value="1.25350371522665e-08" units="mM" constant="true"/>
      <parameter id="kACa2" value="0.00116383979347117" units="per_min" constant="true"/>
      <parameter id="kAATP2" value="0.000926513038414295" units="per_mM_per_min" constant="true"/>
      <parameter id="kARelBasal" value="0.000107488495499353" units="per_min" constant="true"/>
      <parameter id="kAcAMP" value="18.863733683809" units="per_mM_per_min" constant="true"/>
      <parameter id="kACaATP" value="29.2259275246412" units="per_mM2_per_min" constant="true"/>
      <parameter id="kArel" value="3.24395685087403e-07" units="per_min" constant="true"/>
      <parameter id="kAexo" value="0.669570301827421" units="per_min" constant="true"/>
      <parameter id="kACacAMP" value="607.675267954412" units="percent_per_mM2_per_min" constant="true"/>
      <parameter id="kAEndo" value="998264.676956871" units="per_min" constant="true"/>
      <parameter id="kAVcell" value="1.66128897701551e-13" units="litre" constant="true"/>
      <parameter id="kAVpip" value="2.32234628715662e-05" units="litre" constant="true"/>
      <parameter id="min2" value="20.854077339025" units="percent" constant="true"/>
      <parameter id="ins_trace" value="1e-30" units="nM" constant="true"/>
      <parameter id="EC502" value="1.07196684768129" units="dimensionless" constant="true"/>
      <parameter id="n2" value="2.16744076580477" units="dimensionless" constant="true"/>
      <parameter id="min3" value="0.00987118219350848" units="percent" constant="true"/>
      <parameter id="EC503" value="0.066394009486114" units="dimensionless" constant="true"/>
      <parameter id="n3" value="2.97233010098102" units="dimensionless" constant="true"/>
      <parameter id="dialysate_glycerol" name="glycerol in the dialysate" units="dimensionless" constant="false"/>
      <parameter id="kLdrift" value="238.593462602268" units="per_min" constant="true"/>
      <parameter id="rest" name="length of the rest" value="10" units="minute" constant="true"/>
      <parameter id="capacitance_rate" name="rate of change of membrane capacitance" units="percent_per_min" constant="false"/>
      <parameter id="t2d_start" name="type 2 diabetes from the start" value="0" units="dimensionless" constant="true"/>
      <parameter id="t2d" name="type 2 diabetes switch" value="0" units="dimensionless" constant="false"/>
      <parameter id="t2d_onset" name="time of becoming diabetic" value="1000000" units="minute" constant="true"/>
      <parameter id="diabetes" name="share of the mTORC1 feedback left in diabetes" value="0.0568310735393271" units="dimensionless" constant="true"/>
      <parameter id="diab_reest" name="share of re-esterification left in diabetes" value="0.121105252678633" units="dimensionless" constant="true"/>
      <parameter id="ins_start" name="insulin at rest" value="0" units="nM" constant="true"/>
      <parameter id="ins_time" value="0" units="minute" constant="true"/>
      <parameter id="ins_dose" value="10" units="nM" constant="true"/>
      <parameter id="ins2_time" value="1000000" units="minute" constant="true"/>
      <parameter id="ins2_dose" value="0" units="nM" constant="true"/>
      <parameter id="gluc_time" value="0" units="minute" constant="true"/>
      <parameter id="gluc_dose" value="0.05" units="mM" constant="true"/>
      <parameter id="agonist_time" value="1000000" units="minute" constant="true"/>
      <parameter id="infusion_time" value="1000000" units="minute" constant="true"/>
      <parameter id="iso_dose" value="0" units="uM" constant="true"/>
      <parameter id="epi_dose" value="0" units="uM" constant="true"/>
      <parameter id="CL_dose" value="0" units="uM" constant="true"/>
      <parameter id="phe_dose" value="0" units="dimensionless" constant="true"/>
      <parameter id="patch_time" value="1000000" units="minute" constant="true"/>
      <parameter id="Ca_load" value="0" units="mM" constant="true"/>
      <parameter id="ATP_load" value="0" units="mM" constant="true"/>
      <parameter id="cAMP_load" value="0" units="mM" constant="true"/>
    </listOfParameters>
    <listOfRules>
      <assignmentRule variable="feedback_left">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <plus/>
            <cn type="integer"> 1 </cn>
            <apply>
              <times/>
              <ci> t2d </ci>
              <apply>
                <minus/>
                <ci> diabetes </ci>
                <cn type="integer"> 1 </cn>
              </apply>
            </apply>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="Ins_3">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <plus/>
            <cn type="integer"> 100 </cn>
            <apply>
              <divide/>
              <apply>
                <minus/>
                <ci> min3 </ci>
                <cn type="integer"> 100 </cn>
              </apply>
              <apply>
                <plus/>
                <cn type="integer"> 1 </cn>
                <apply>
                  <power/>
                  <apply>
                    <divide/>
                    <apply>
                      <plus/>
                      <ci> ins </ci>
                      <ci> ins_trace </ci>
                    </apply>
                    <apply>
                      <power/>
                      <cn type="integer"> 10 </cn>
                      <ci> EC503 </ci>
                    </apply>
                  </apply>
                  <ci> n3 </ci>
                </apply>
              </apply>
            </apply>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="Ins_2">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <plus/>
            <cn type="integer"> 100 </cn>
            <apply>
              <divide/>
              <apply>
                <minus/>
                <ci> min2 </ci>
                <cn type="integer"> 100 </cn>
              </apply>
              <apply>
                <plus/>
                <cn type="integer"> 1 </cn>
                <apply>
                  <power/>
                  <apply>
                    <divide/>
                    <apply>
                      <plus/>
                      <ci> ins </ci>
                      <ci> ins_trace </ci>
                    </apply>
                    <apply>
                      <power/>
                      <cn type="integer"> 10 </cn>
                      <ci> EC502 </ci>
                    </apply>
                  </apply>
                  <ci> n2 </ci>
                </apply>
              </apply>
            </apply>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="reesterification_left">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <plus/>
            <cn type="integer"> 1 </cn>
            <apply>
              <times/>
              <ci> t2d </ci>
              <apply>
                <minus/>
                <ci> diab_reest </ci>
                <cn type="integer"> 1 </cn>
              </apply>
            </apply>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="dialysate_glycerol">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <minus/>
            <ci> Gly </ci>
            <apply>
              <times/>
              <ci> in_vivo </ci>
              <ci> kLdrift </ci>
              <apply>
                <minus/>
                <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
                <ci> rest </ci>
              </apply>
            </apply>
          </apply>
        </math>
      </assignmentRule>
      <assignmentRule variable="capacitance_rate">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <minus/>
            <apply>
              <times/>
              <ci> kAexo </ci>
              <ci> PM </ci>
            </apply>
            <apply>
              <times/>
              <ci> kAEndo </ci>
              <ci> Endo </ci>
            </apply>
          </apply>
        </math>
      </assignmentRule>
    </listOfRules>
    <listOfReactions>
      <reaction id="vG1a" reversible="false">
        <listOfReactants>
          <speciesReference species="IR" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="IRins" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kG1a </ci>
              <ci> IR </ci>
              <ci> ins </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG1basal" reversible="false">
        <listOfReactants>
          <speciesReference species="IR" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="IR_YP" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kG1basal </ci>
              <ci> IR </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG1c" reversible="false">
        <listOfReactants>
          <speciesReference species="IRins" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="IR_YP" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> IRins </ci>
              <ci> kG1c </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG1d" reversible="false">
        <listOfReactants>
          <speciesReference species="IR_YP" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="IRi_YP" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> IR_YP </ci>
              <ci> kG1d </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG1e" reversible="false">
        <listOfReactants>
          <speciesReference species="IRi_YP" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="IRi" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="X_P"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> IRi_YP </ci>
              <ci> kG1f </ci>
              <ci> X_P </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG1g" reversible="false">
        <listOfReactants>
          <speciesReference species="IR_YP" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="IR" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> IR_YP </ci>
              <ci> kG1g </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG1r" reversible="false">
        <listOfReactants>
          <speciesReference species="IRi" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="IR" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> IRi </ci>
              <ci> kG1r </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG2a" reversible="false">
        <listOfReactants>
          <speciesReference species="IRS1" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="IRS1_YP" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="IRi_YP"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> IRS1 </ci>
              <ci> kG2a </ci>
              <ci> IRi_YP </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG2b" reversible="false">
        <listOfReactants>
          <speciesReference species="IRS1_YP" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="IRS1" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> IRS1_YP </ci>
              <ci> kG2b </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG2c" reversible="false">
        <listOfReactants>
          <speciesReference species="IRS1_YP" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="IRS1_YP_S307P" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="mTORC1a"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> IRS1_YP </ci>
              <ci> kG2c </ci>
              <ci> mTORC1a </ci>
              <ci> feedback_left </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG2d" reversible="false">
        <listOfReactants>
          <speciesReference species="IRS1_YP_S307P" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="IRS1_YP" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> IRS1_YP_S307P </ci>
              <ci> kG2d </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG2f" reversible="false">
        <listOfReactants>
          <speciesReference species="IRS1_YP_S307P" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="IRS1_S307P" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> IRS1_YP_S307P </ci>
              <ci> kG2f </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG2basal" reversible="false">
        <listOfReactants>
          <speciesReference species="IRS1" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="IRS1_S307P" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> IRS1 </ci>
              <ci> kG2basal </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG2g" reversible="false">
        <listOfReactants>
          <speciesReference species="IRS1_S307P" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="IRS1" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> IRS1_S307P </ci>
              <ci> kG2g </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG3a" reversible="false">
        <listOfReactants>
          <speciesReference species="X" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="X_P" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="IRS1_YP"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> X </ci>
              <ci> kG3a </ci>
              <ci> IRS1_YP </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG3b" reversible="false">
        <listOfReactants>
          <speciesReference species="X_P" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="X" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> X_P </ci>
              <ci> kG3b </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG4a" reversible="false">
        <listOfReactants>
          <speciesReference species="PKB" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="PKB_S308P" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="IRS1_YP"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kG4a </ci>
              <ci> PKB </ci>
              <ci> IRS1_YP </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG4b" reversible="false">
        <listOfReactants>
          <speciesReference species="PKB_S308P" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="PKB" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kG4b </ci>
              <ci> PKB_S308P </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG4c" reversible="false">
        <listOfReactants>
          <speciesReference species="PKB_S308P" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="PKB_S308P_T473P" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="mTORC2a"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kG4c </ci>
              <ci> PKB_S308P </ci>
              <ci> mTORC2a </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG4e" reversible="false">
        <listOfReactants>
          <speciesReference species="PKB_T473P" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="PKB_S308P_T473P" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="IRS1_YP_S307P"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kG4e </ci>
              <ci> PKB_T473P </ci>
              <ci> IRS1_YP_S307P </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG4f" reversible="false">
        <listOfReactants>
          <speciesReference species="PKB_S308P_T473P" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="PKB_T473P" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kG4f </ci>
              <ci> PKB_S308P_T473P </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG4h" reversible="false">
        <listOfReactants>
          <speciesReference species="PKB_T473P" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="PKB" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kG4h </ci>
              <ci> PKB_T473P </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG5a" reversible="false">
        <listOfReactants>
          <speciesReference species="mTORC1" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="mTORC1a" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="PKB_S308P_T473P"/>
          <modifierSpeciesReference species="PKB_S308P"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> mTORC1 </ci>
              <apply>
                <plus/>
                <apply>
                  <times/>
                  <ci> kG5a1 </ci>
                  <ci> PKB_S308P_T473P </ci>
                </apply>
                <apply>
                  <times/>
                  <ci> kG5a2 </ci>
                  <ci> PKB_S308P </ci>
                </apply>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG5b" reversible="false">
        <listOfReactants>
          <speciesReference species="mTORC1a" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="mTORC1" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> mTORC1a </ci>
              <ci> kG5b </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG5c" reversible="false">
        <listOfReactants>
          <speciesReference species="mTORC2" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="mTORC2a" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="IRi_YP"/>
          <modifierSpeciesReference species="cAMP"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> mTORC2 </ci>
              <apply>
                <plus/>
                <apply>
                  <times/>
                  <ci> kG5c </ci>
                  <ci> IRi_YP </ci>
                </apply>
                <apply>
                  <times/>
                  <ci> kL1a </ci>
                  <ci> cAMP </ci>
                </apply>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG5d" reversible="false">
        <listOfReactants>
          <speciesReference species="mTORC2a" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="mTORC2" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kG5d </ci>
              <ci> mTORC2a </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG6a" reversible="false">
        <listOfReactants>
          <speciesReference species="AS160" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="AS160_T642P" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="PKB_S308P_T473P"/>
          <modifierSpeciesReference species="PKB_T473P"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> AS160 </ci>
              <apply>
                <plus/>
                <apply>
                  <times/>
                  <ci> kG6a1 </ci>
                  <ci> PKB_S308P_T473P </ci>
                </apply>
                <apply>
                  <times/>
                  <ci> kG6a2 </ci>
                  <ci> PKB_T473P </ci>
                </apply>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG6b" reversible="false">
        <listOfReactants>
          <speciesReference species="AS160_T642P" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="AS160" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> AS160_T642P </ci>
              <ci> kG6b </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG7a" reversible="false">
        <listOfReactants>
          <speciesReference species="GLUT4" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="GLUT4m" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="AS160_T642P"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> GLUT4 </ci>
              <ci> kG7a </ci>
              <ci> AS160_T642P </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG7b" reversible="false">
        <listOfReactants>
          <speciesReference species="GLUT4m" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="GLUT4" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> GLUT4m </ci>
              <ci> kG7b </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG8" reversible="false">
        <listOfProducts>
          <speciesReference species="GLUCOSE" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="GLUT4m"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <apply>
                <plus/>
                <apply>
                  <divide/>
                  <apply>
                    <times/>
                    <ci> kG8 </ci>
                    <ci> GLUT4m </ci>
                    <ci> gluc </ci>
                  </apply>
                  <apply>
                    <plus/>
                    <ci> kGmG4 </ci>
                    <ci> gluc </ci>
                  </apply>
                </apply>
                <apply>
                  <divide/>
                  <apply>
                    <times/>
                    <ci> kGglut1 </ci>
                    <ci> gluc </ci>
                  </apply>
                  <apply>
                    <plus/>
                    <ci> kGmG1 </ci>
                    <ci> gluc </ci>
                  </apply>
                </apply>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG9a" reversible="false">
        <listOfReactants>
          <speciesReference species="S6K" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="S6K_T389P" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="mTORC1a"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> S6K </ci>
              <ci> kG9a </ci>
              <ci> mTORC1a </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG9b" reversible="false">
        <listOfReactants>
          <speciesReference species="S6K_T389P" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="S6K" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> S6K_T389P </ci>
              <ci> kG9b </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG9c" reversible="false">
        <listOfReactants>
          <speciesReference species="S6" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="S6_S235_S236P" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="S6K_T389P"/>
          <modifierSpeciesReference species="ERK_T202_Y204P"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <apply>
                <plus/>
                <apply>
                  <times/>
                  <ci> S6 </ci>
                  <ci> kG9c1 </ci>
                  <ci> S6K_T389P </ci>
                </apply>
                <apply>
                  <times/>
                  <ci> kG9c2 </ci>
                  <ci> S6 </ci>
                  <ci> ERK_T202_Y204P </ci>
                </apply>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG9d" reversible="false">
        <listOfReactants>
          <speciesReference species="S6_S235_S236P" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="S6" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> S6_S235_S236P </ci>
              <ci> kG9d </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG10basal" reversible="false">
        <listOfReactants>
          <speciesReference species="ERK" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="ERK_T202_Y204P" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kG10basal </ci>
              <ci> ERK </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG10a" reversible="false">
        <listOfReactants>
          <speciesReference species="ERK" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="ERK_T202_Y204P" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="IRi_YP"/>
          <modifierSpeciesReference species="IRS1_YP_S307P"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <apply>
                <plus/>
                <apply>
                  <times/>
                  <ci> kG10a1 </ci>
                  <ci> ERK </ci>
                  <ci> IRi_YP </ci>
                </apply>
                <apply>
                  <times/>
                  <ci> kG10a2 </ci>
                  <ci> ERK </ci>
                  <ci> IRS1_YP_S307P </ci>
                </apply>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG10b" reversible="false">
        <listOfReactants>
          <speciesReference species="ERK_T202_Y204P" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="seqERK" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kG10b </ci>
              <ci> ERK_T202_Y204P </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG10c" reversible="false">
        <listOfReactants>
          <speciesReference species="seqERK" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="ERK" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kG10c </ci>
              <ci> seqERK </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG11a" reversible="false">
        <listOfReactants>
          <speciesReference species="Elk1" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="Elk1_S383P" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="ERK_T202_Y204P"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kG11a </ci>
              <ci> Elk1 </ci>
              <ci> ERK_T202_Y204P </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG11b" reversible="false">
        <listOfReactants>
          <speciesReference species="Elk1_S383P" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="Elk1" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kG11b </ci>
              <ci> Elk1_S383P </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG12a" reversible="false">
        <listOfReactants>
          <speciesReference species="FOXO" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="FOXO_S256P" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="PKB_T473P"/>
          <modifierSpeciesReference species="PKB_S308P_T473P"/>
          <modifierSpeciesReference species="ERK_T202_Y204P"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <apply>
                <divide/>
                <apply>
                  <times/>
                  <ci> cell </ci>
                  <apply>
                    <plus/>
                    <apply>
                      <times/>
                      <ci> kG12a1 </ci>
                      <apply>
                        <plus/>
                        <ci> PKB_T473P </ci>
                        <ci> PKB_S308P_T473P </ci>
                      </apply>
                    </apply>
                    <apply>
                      <times/>
                      <ci> kG12a2 </ci>
                      <ci> ERK_T202_Y204P </ci>
                    </apply>
                  </apply>
                </apply>
                <apply>
                  <plus/>
                  <ci> kGm12 </ci>
                  <ci> FOXO </ci>
                </apply>
              </apply>
              <ci> FOXO </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vG12b" reversible="false">
        <listOfReactants>
          <speciesReference species="FOXO_S256P" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="FOXO" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kG12b </ci>
              <ci> FOXO_S256P </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vL4a" reversible="false">
        <listOfReactants>
          <speciesReference species="BETA2" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="BETA2a" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <apply>
                <plus/>
                <apply>
                  <times/>
                  <ci> kL4a </ci>
                  <apply>
                    <plus/>
                    <apply>
                      <times/>
                      <ci> iso </ci>
                      <ci> isoscale </ci>
                    </apply>
                    <ci> epi </ci>
                  </apply>
                </apply>
                <ci> kL4a2 </ci>
              </apply>
              <ci> BETA2 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vL4b" reversible="false">
        <listOfReactants>
          <speciesReference species="BETA2a" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="BETA2" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kL4b </ci>
              <ci> BETA2a </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vL3a" reversible="false">
        <listOfReactants>
          <speciesReference species="ALPHA" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="ALPHAa" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <apply>
                <plus/>
                <apply>
                  <times/>
                  <ci> kL3a </ci>
                  <ci> Ins_3 </ci>
                  <ci> epi </ci>
                </apply>
                <ci> kL3a2 </ci>
              </apply>
              <apply>
                <minus/>
                <cn type="integer"> 1 </cn>
                <apply>
                  <times/>
                  <ci> phe_effect </ci>
                  <ci> phe </ci>
                </apply>
              </apply>
              <ci> ALPHA </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vL3b" reversible="false">
        <listOfReactants>
          <speciesReference species="ALPHAa" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="ALPHA" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kL3b </ci>
              <ci> ALPHAa </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vL2a" reversible="false">
        <listOfReactants>
          <speciesReference species="PDE3B" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="PDE3Ba" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="PKB_T473P"/>
          <modifierSpeciesReference species="PKB_S308P_T473P"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kL2a </ci>
              <apply>
                <plus/>
                <ci> PKB_T473P </ci>
                <ci> PKB_S308P_T473P </ci>
              </apply>
              <ci> PDE3B </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vL2b" reversible="false">
        <listOfReactants>
          <speciesReference species="PDE3Ba" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="PDE3B" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kL2b </ci>
              <ci> PDE3Ba </ci>
              <ci> Ins_2 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vL5a" reversible="false">
        <listOfReactants>
          <speciesReference species="AC" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="ACa" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="BETA2a"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kL5a </ci>
              <ci> BETA2a </ci>
              <ci> AC </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vL5b" reversible="false">
        <listOfReactants>
          <speciesReference species="ACa" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="AC" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="ALPHAa"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kL5b </ci>
              <ci> ALPHAa </ci>
              <ci> ACa </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vL6a" reversible="false">
        <listOfProducts>
          <speciesReference species="cAMP" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="ACa"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kL6a </ci>
              <ci> ACa </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vL6b" reversible="false">
        <listOfReactants>
          <speciesReference species="cAMP" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfModifiers>
          <modifierSpeciesReference species="PDE3Ba"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kL6b </ci>
              <ci> PDE3Ba </ci>
              <ci> cAMP </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vL7a" reversible="false">
        <listOfReactants>
          <speciesReference species="HSL" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="HSLp" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="cAMP"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kL7a </ci>
              <ci> cAMP </ci>
              <ci> HSL </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vL7b" reversible="false">
        <listOfReactants>
          <speciesReference species="HSLp" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="HSL" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kL7b </ci>
              <ci> HSLp </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vL8a" reversible="false">
        <listOfProducts>
          <speciesReference species="Gly" stoichiometry="1" constant="true"/>
          <speciesReference species="FA" stoichiometry="3" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="HSLp"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kL8a </ci>
              <ci> HSLp </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vL8b" reversible="false">
        <listOfReactants>
          <speciesReference species="Gly" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> in_vivo </ci>
              <ci> kLclear </ci>
              <ci> Gly </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vL8c" reversible="false">
        <listOfReactants>
          <speciesReference species="FA" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <apply>
                <plus/>
                <apply>
                  <times/>
                  <ci> in_vivo </ci>
                  <ci> kLclear </ci>
                </apply>
                <apply>
                  <times/>
                  <ci> kL8c </ci>
                  <ci> reesterification_left </ci>
                </apply>
              </apply>
              <ci> FA </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vApip_cAMP" reversible="true">
        <listOfProducts>
          <speciesReference species="cAMP" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="pipcAMP"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kADiffcAMP </ci>
              <apply>
                <minus/>
                <ci> pipcAMP </ci>
                <ci> cAMP </ci>
              </apply>
              <ci> pip </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vApip_Ca" reversible="true">
        <listOfProducts>
          <speciesReference species="Ca" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="pipCa"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kADiffCa </ci>
              <apply>
                <minus/>
                <ci> pipCa </ci>
                <ci> Ca </ci>
              </apply>
              <ci> pip </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vApip_ATP" reversible="true">
        <listOfProducts>
          <speciesReference species="ATP" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="pipATP"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kADiffATP </ci>
              <apply>
                <minus/>
                <ci> pipATP </ci>
                <ci> ATP </ci>
              </apply>
              <ci> pip </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vA4a" reversible="false">
        <listOfReactants>
          <speciesReference species="BETA3" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="BETA3a" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kA4a </ci>
              <apply>
                <plus/>
                <ci> epi </ci>
                <apply>
                  <times/>
                  <ci> kACL </ci>
                  <ci> CL </ci>
                </apply>
              </apply>
              <ci> BETA3 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vA4b" reversible="false">
        <listOfReactants>
          <speciesReference species="BETA3a" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="BETA3de" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kA4b </ci>
              <ci> BETA3a </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vA4c" reversible="false">
        <listOfReactants>
          <speciesReference species="BETA3de" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="BETA3" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kA4c </ci>
              <ci> BETA3de </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vA5a" reversible="false">
        <listOfProducts>
          <speciesReference species="ACa" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="BETA3a"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kA5a </ci>
              <ci> BETA3a </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vA6b" reversible="false">
        <listOfReactants>
          <speciesReference species="cAMP" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kAdegcAMP </ci>
              <ci> cAMP </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vAremCa" reversible="false">
        <listOfReactants>
          <speciesReference species="Ca" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kAremCa </ci>
              <ci> Ca </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vAdegATP" reversible="false">
        <listOfReactants>
          <speciesReference species="ATP" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kAdegATP </ci>
              <ci> ATP </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vARes_Rel" reversible="false">
        <listOfProducts>
          <speciesReference species="Rel" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="Ca"/>
          <modifierSpeciesReference species="ATP"/>
          <modifierSpeciesReference species="Res"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <apply>
                <plus/>
                <apply>
                  <times/>
                  <apply>
                    <divide/>
                    <ci> Ca </ci>
                    <apply>
                      <plus/>
                      <ci> kAm </ci>
                      <ci> Ca </ci>
                    </apply>
                  </apply>
                  <apply>
                    <plus/>
                    <ci> kACa2 </ci>
                    <apply>
                      <times/>
                      <ci> kAATP2 </ci>
                      <ci> ATP </ci>
                    </apply>
                  </apply>
                </apply>
                <ci> kARelBasal </ci>
              </apply>
              <ci> Res </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vARel_PM" reversible="false">
        <listOfReactants>
          <speciesReference species="Rel" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="PM" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="cAMP"/>
          <modifierSpeciesReference species="Ca"/>
          <modifierSpeciesReference species="ATP"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> cAMP </ci>
              <apply>
                <plus/>
                <ci> kAcAMP </ci>
                <apply>
                  <times/>
                  <apply>
                    <divide/>
                    <ci> Ca </ci>
                    <apply>
                      <plus/>
                      <ci> kAm </ci>
                      <ci> Ca </ci>
                    </apply>
                  </apply>
                  <ci> ATP </ci>
                  <ci> kACaATP </ci>
                </apply>
              </apply>
              <ci> Rel </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vAPM_Rel" reversible="false">
        <listOfReactants>
          <speciesReference species="PM" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="Rel" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kArel </ci>
              <ci> PM </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vAPM" reversible="false">
        <listOfReactants>
          <speciesReference species="PM" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="Adiponectin" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kAexo </ci>
              <ci> PM </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vACa_Endo" reversible="false">
        <listOfProducts>
          <speciesReference species="Endo" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="cAMP"/>
          <modifierSpeciesReference species="Ca"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kACacAMP </ci>
              <ci> cAMP </ci>
              <ci> Ca </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vAEndo" reversible="false">
        <listOfReactants>
          <speciesReference species="Endo" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> kAEndo </ci>
              <ci> Endo </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vApip_Ca_loss" reversible="true">
        <listOfReactants>
          <speciesReference species="pipCa" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfModifiers>
          <modifierSpeciesReference species="Ca"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <divide/>
              <apply>
                <times/>
                <ci> cell </ci>
                <apply>
                  <times/>
                  <ci> kADiffCa </ci>
                  <apply>
                    <minus/>
                    <ci> pipCa </ci>
                    <ci> Ca </ci>
                  </apply>
                  <ci> pip </ci>
                </apply>
                <ci> kAVcell </ci>
              </apply>
              <ci> kAVpip </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vApip_ATP_loss" reversible="true">
        <listOfReactants>
          <speciesReference species="pipATP" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfModifiers>
          <modifierSpeciesReference species="ATP"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <divide/>
              <apply>
                <times/>
                <ci> cell </ci>
                <apply>
                  <times/>
                  <ci> kADiffATP </ci>
                  <apply>
                    <minus/>
                    <ci> pipATP </ci>
                    <ci> ATP </ci>
                  </apply>
                  <ci> pip </ci>
                </apply>
                <ci> kAVcell </ci>
              </apply>
              <ci> kAVpip </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="vApip_cAMP_loss" reversible="true">
        <listOfReactants>
          <speciesReference species="pipcAMP" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfModifiers>
          <modifierSpeciesReference species="cAMP"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <divide/>
              <apply>
                <times/>
                <ci> cell </ci>
                <apply>
                  <times/>
                  <ci> kADiffcAMP </ci>
                  <apply>
                    <minus/>
                    <ci> pipcAMP </ci>
                    <ci> cAMP </ci>
                  </apply>
                  <ci> pip </ci>
                </apply>
                <ci> kAVcell </ci>
              </apply>
              <ci> kAVpip </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
    </listOfReactions>
    <listOfEvents>
      <event id="become_diabetic" useValuesFromTriggerTime="true">
        <trigger initialValue="false" persistent="true">
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <geq/>
              <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
              <ci> t2d_onset </ci>
            </apply>
          </math>
        </trigger>
        <listOfEventAssignments>
          <eventAssignment variable="t2d">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <cn type="integer"> 1 </cn>
            </math>
          </eventAssignment>
          <eventAssignment variable="IR">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <cn type="integer"> 55 </cn>
            </math>
          </eventAssignment>
          <eventAssignment variable="GLUT4">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <cn type="integer"> 50 </cn>
            </math>
          </eventAssignment>
          <eventAssignment variable="FOXO">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <cn type="integer"> 55 </cn>
            </math>
          </eventAssignment>
          <eventAssignment variable="AS160">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <cn type="integer"> 45 </cn>
            </math>
          </eventAssignment>
          <eventAssignment variable="S6">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <cn type="integer"> 48 </cn>
            </math>
          </eventAssignment>
        </listOfEventAssignments>
      </event>
      <event id="fresh_medium" useValuesFromTriggerTime="true">
        <trigger initialValue="false" persistent="true">
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <geq/>
              <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
              <ci> rest </ci>
            </apply>
          </math>
        </trigger>
        <listOfEventAssignments>
          <eventAssignment variable="Gly">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <apply>
                <times/>
                <ci> in_vivo </ci>
                <ci> Gly </ci>
              </apply>
            </math>
          </eventAssignment>
          <eventAssignment variable="FA">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <apply>
                <times/>
                <ci> in_vivo </ci>
                <ci> FA </ci>
              </apply>
            </math>
          </eventAssignment>
          <eventAssignment variable="Adiponectin">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <cn type="integer"> 0 </cn>
            </math>
          </eventAssignment>
        </listOfEventAssignments>
      </event>
      <event id="begin" useValuesFromTriggerTime="true">
        <trigger initialValue="false" persistent="true">
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <geq/>
              <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
              <cn type="integer"> 0 </cn>
            </apply>
          </math>
        </trigger>
        <listOfEventAssignments>
          <eventAssignment variable="t2d">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <ci> t2d_start </ci>
            </math>
          </eventAssignment>
          <eventAssignment variable="ins">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <ci> ins_start </ci>
            </math>
          </eventAssignment>
        </listOfEventAssignments>
      </event>
      <event id="add_insulin" useValuesFromTriggerTime="true">
        <trigger initialValue="false" persistent="true">
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <geq/>
              <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
              <apply>
                <plus/>
                <ci> rest </ci>
                <ci> ins_time </ci>
              </apply>
            </apply>
          </math>
        </trigger>
        <listOfEventAssignments>
          <eventAssignment variable="ins">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <ci> ins_dose </ci>
            </math>
          </eventAssignment>
        </listOfEventAssignments>
      </event>
      <event id="change_insulin" useValuesFromTriggerTime="true">
        <trigger initialValue="false" persistent="true">
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <geq/>
              <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
              <apply>
                <plus/>
                <ci> rest </ci>
                <ci> ins2_time </ci>
              </apply>
            </apply>
          </math>
        </trigger>
        <listOfEventAssignments>
          <eventAssignment variable="ins">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <ci> ins2_dose </ci>
            </math>
          </eventAssignment>
        </listOfEventAssignments>
      </event>
      <event id="add_glucose" useValuesFromTriggerTime="true">
        <trigger initialValue="false" persistent="true">
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <geq/>
              <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
              <apply>
                <plus/>
                <ci> rest </ci>
                <ci> gluc_time </ci>
              </apply>
            </apply>
          </math>
        </trigger>
        <listOfEventAssignments>
          <eventAssignment variable="gluc">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <ci> gluc_dose </ci>
            </math>
          </eventAssignment>
        </listOfEventAssignments>
      </event>
      <event id="add_agonist" useValuesFromTriggerTime="true">
        <trigger initialValue="false" persistent="true">
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <geq/>
              <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
              <apply>
                <plus/>
                <ci> rest </ci>
                <ci> agonist_time </ci>
              </apply>
            </apply>
          </math>
        </trigger>
        <listOfEventAssignments>
          <eventAssignment variable="iso">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <ci> iso_dose </ci>
            </math>
          </eventAssignment>
          <eventAssignment variable="epi">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <ci> epi_dose </ci>
            </math>
          </eventAssignment>
          <eventAssignment variable="CL">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <ci> CL_dose </ci>
            </math>
          </eventAssignment>
        </listOfEventAssignments>
      </event>
      <event id="open_pipette" useValuesFromTriggerTime="true">
        <trigger initialValue="false" persistent="true">
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <geq/>
              <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
              <apply>
                <plus/>
                <ci> rest </ci>
                <ci> patch_time </ci>
              </apply>
            </apply>
          </math>
        </trigger>
        <listOfEventAssignments>
          <eventAssignment variable="pip">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <cn type="integer"> 1 </cn>
            </math>
          </eventAssignment>
          <eventAssignment variable="pipCa">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <ci> Ca_load </ci>
            </math>
          </eventAssignment>
          <eventAssignment variable="pipATP">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <ci> ATP_load </ci>
            </math>
          </eventAssignment>
          <eventAssignment variable="pipcAMP">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <ci> cAMP_load </ci>
            </math>
          </eventAssignment>
        </listOfEventAssignments>
      </event>
      <event id="infuse_low_1" useValuesFromTriggerTime="true">
        <trigger initialValue="false" persistent="true">
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <geq/>
              <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
              <apply>
                <plus/>
                <ci> rest </ci>
                <ci> infusion_time </ci>
              </apply>
            </apply>
          </math>
        </trigger>
        <listOfEventAssignments>
          <eventAssignment variable="iso">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <ci> iso_dose </ci>
            </math>
          </eventAssignment>
          <eventAssignment variable="epi">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <ci> epi_dose </ci>
            </math>
          </eventAssignment>
          <eventAssignment variable="phe">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <ci> phe_dose </ci>
            </math>
          </eventAssignment>
        </listOfEventAssignments>
      </event>
      <event id="infuse_high_1" useValuesFromTriggerTime="true">
        <trigger initialValue="false" persistent="true">
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <geq/>
              <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
              <apply>
                <plus/>
                <ci> rest </ci>
                <ci> infusion_time </ci>
                <cn type="integer"> 30 </cn>
              </apply>
            </apply>
          </math>
        </trigger>
        <listOfEventAssignments>
          <eventAssignment variable="iso">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <apply>
                <times/>
                <cn type="integer"> 10 </cn>
                <ci> iso_dose </ci>
              </apply>
            </math>
          </eventAssignment>
          <eventAssignment variable="epi">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <apply>
                <times/>
                <cn type="integer"> 10 </cn>
                <ci> epi_dose </ci>
              </apply>
            </math>
          </eventAssignment>
        </listOfEventAssignments>
      </event>
      <event id="infuse_none_1" useValuesFromTriggerTime="true">
        <trigger initialValue="false" persistent="true">
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <geq/>
              <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
              <apply>
                <plus/>
                <ci> rest </ci>
                <ci> infusion_time </ci>
                <cn type="integer"> 60 </cn>
              </apply>
            </apply>
          </math>
        </trigger>
        <listOfEventAssignments>
          <eventAssignment variable="iso">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <cn type="integer"> 0 </cn>
            </math>
          </eventAssignment>
          <eventAssignment variable="epi">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <cn type="integer"> 0 </cn>
            </math>
          </eventAssignment>
          <eventAssignment variable="phe">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <cn type="integer"> 0 </cn>
            </math>
          </eventAssignment>
        </listOfEventAssignments>
      </event>
      <event id="infuse_low_2" useValuesFromTriggerTime="true">
        <trigger initialValue="false" persistent="true">
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <geq/>
              <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
              <apply>
                <plus/>
                <ci> rest </ci>
                <ci> infusion_time </ci>
                <cn type="integer"> 180 </cn>
              </apply>
            </apply>
          </math>
        </trigger>
        <listOfEventAssignments>
          <eventAssignment variable="iso">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <ci> iso_dose </ci>
            </math>
          </eventAssignment>
          <eventAssignment variable="epi">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <ci> epi_dose </ci>
            </math>
          </eventAssignment>
          <eventAssignment variable="phe">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <ci> phe_dose </ci>
            </math>
          </eventAssignment>
        </listOfEventAssignments>
      </event>
      <event id="infuse_high_2" useValuesFromTriggerTime="true">
        <trigger initialValue="false" persistent="true">
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <geq/>
              <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
              <apply>
                <plus/>
                <ci> rest </ci>
                <ci> infusion_time </ci>
                <cn type="integer"> 210 </cn>
              </apply>
            </apply>
          </math>
        </trigger>
        <listOfEventAssignments>
          <eventAssignment variable="iso">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <apply>
                <times/>
                <cn type="integer"> 10 </cn>
                <ci> iso_dose </ci>
              </apply>
            </math>
          </eventAssignment>
          <eventAssignment variable="epi">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <apply>
                <times/>
                <cn type="integer"> 10 </cn>
                <ci> epi_dose </ci>
              </apply>
            </math>
          </eventAssignment>
        </listOfEventAssignments>
      </event>
      <event id="infuse_none_2" useValuesFromTriggerTime="true">
        <trigger initialValue="false" persistent="true">
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <geq/>
              <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
              <apply>
                <plus/>
                <ci> rest </ci>
                <ci> infusion_time </ci>
                <cn type="integer"> 240 </cn>
              </apply>
            </apply>
          </math>
        </trigger>
        <listOfEventAssignments>
          <eventAssignment variable="iso">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <cn type="integer"> 0 </cn>
            </math>
          </eventAssignment>
          <eventAssignment variable="epi">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <cn type="integer"> 0 </cn>
            </math>
          </eventAssignment>
          <eventAssignment variable="phe">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <cn type="integer"> 0 </cn>
            </math>
          </eventAssignment>
        </listOfEventAssignments>
      </event>
    </listOfEvents>
  </model>
</sbml>
